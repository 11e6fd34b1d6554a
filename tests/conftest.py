import io
import sys
from typing import NamedTuple

import pytest
from fakes import FakeStage
from hypothesis import settings

import khichdi
from khichdi.cli import main
from khichdi.stages.kinds import STAGE_KINDS
from khichdi.storage.folder import ModelFolder

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def nlp():
    """The shipped default model."""
    return khichdi.load()


@pytest.fixture
def fake():
    return khichdi.Pipeline([FakeStage()])


@pytest.fixture
def fake_model(tmp_path, monkeypatch):
    """A model folder of the fake stage, which only this process can load."""
    monkeypatch.setitem(STAGE_KINDS, "fake", "fakes:FakeStage")
    (tmp_path / "model").mkdir()
    return ModelFolder.write(tmp_path / "model", [{"kind": "fake", "decoding": "context"}]).path


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def run(cli, fake_model):
    """Run a subcommand with the fake model."""
    return lambda command, *arguments, **options: cli(command, "--model", fake_model, *arguments, **options)
