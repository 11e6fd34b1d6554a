"""The `khichdi` command: one module for each subcommand."""

import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from khichdi.cli.failures import STOP_SIGNALS, explain, tell
from khichdi.storage.folder import ModelFolder

DEFAULT_MODEL = "fast"
# Each is a function or a Typer, and only the one that is run gets imported.
COMMANDS = {
    "parse": "khichdi.cli.parse:parse",
    "transliterate": "khichdi.cli.transliterate:transliterate",
    "filter": "khichdi.cli.filter:filter_records",
    "stats": "khichdi.cli.stats:stats",
    "evaluate": "khichdi.cli.evaluate:evaluate",
    "serve": "khichdi.cli.serve:serve",
    "train": "khichdi.cli.train:train",
    "rebuild": "khichdi.cli.train:rebuild",
    "reproduce": "khichdi.cli.reproduce:reproduce",
}


def main(arguments: Sequence[str] | None = None) -> None:
    # Leave by an exception, so that partial files are removed and workers are stopped. nohup is obeyed.
    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    previous = {each: signal.signal(each, lambda number, _: sys.exit(128 + number)) for each in heeded}
    try:
        _run(sys.argv[1:] if arguments is None else list(arguments))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        tell(message)
        _finish_output()
        sys.exit(1)
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)


def _run(arguments: list[str]) -> None:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_khichdi)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(importlib.import_module(module), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(_quiet_when_cut_off(command))
    app(arguments, prog_name="khichdi")


def _finish_output() -> None:
    """Python flushes standard output again at exit, and complains if that fails too."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("khichdi", version("khichdi"))
        print("model", DEFAULT_MODEL, ModelFolder.open(DEFAULT_MODEL).checksum)
        raise typer.Exit


def _khichdi(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, help="Show the version and the model."
        ),
    ] = False,
) -> None:
    """Analyse Hindi-English code-switched text."""


def _quiet_when_cut_off(command: Callable[..., None]) -> Callable[..., None]:
    """A reader that has seen enough, such as `head`, is no error."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            _finish_output()

    return run
