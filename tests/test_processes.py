"""The command among pipes, terminals, signals and workers."""

import json
import os
import pty
import select
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from commands import assert_fails, write
from fakes import FakeStage

from khichdi import InputError, KhichdiError
from khichdi.batching import batched_live
from khichdi.cli.workers import in_workers

TIMEOUT = 120  # only so that a failure does not hang
PARSE = [sys.executable, "-m", "khichdi", "parse"]


@contextmanager
def parsing(*arguments, stdout=PIPE):
    """`khichdi parse`, on a pipe that stays open."""
    command = [*PARSE, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=PIPE, stdout=stdout, stderr=PIPE, bufsize=0, process_group=0
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    for _ in range(100 * TIMEOUT):
        if condition():
            return
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.01)
    pytest.fail("it never happened")


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_open_pipe_gets_each_answer(jobs):
    with parsing("--to", "jsonl", "--jobs", jobs) as process:
        for post in ("kal", "ghar"):
            process.stdin.write(f"{post}\n".encode())
            assert select.select([process.stdout], [], [], TIMEOUT)[0]
            assert json.loads(process.stdout.readline())["text"] == post
        assert process.communicate(timeout=TIMEOUT) == (b"", b"") and process.returncode == 0


def test_live_batches_are_bounded_and_end_with_their_sources_error():
    def items():
        yield from range(100)
        raise InputError("bad")

    batches = []
    with pytest.raises(InputError):
        batches.extend(batched_live(items(), lambda _: 1, 7))
    assert [item for batch in batches for item in batch] == list(range(100))
    assert max(map(len, batches)) <= 7


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_no_partial_file(tmp_path, stop):
    with parsing("-o", tmp_path / "out.csv") as process:
        wait_until(lambda: any(tmp_path.iterdir()), process)
        process.send_signal(stop)
        assert process.wait(TIMEOUT) == 128 + stop and process.stderr.read() == b""
    assert not any(tmp_path.iterdir())


def test_ctrl_c_as_workers_start_is_quiet():
    with parsing("--jobs", 2) as process:
        process.stdin.write(b"kal\n")
        wait_until(lambda: len(psutil.Process(process.pid).children()) > 1, process)  # one tracks resources
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(TIMEOUT) == 130 and process.stderr.read() == b""


def test_a_reader_that_leaves_is_no_error():
    with parsing() as process:
        process.stdout.close()
        process.stdin.write(b"kal\n")
        assert process.wait(TIMEOUT) == 0 and process.stderr.read() == b""


def test_a_post_cannot_command_a_terminal(run, monkeypatch):
    screen, terminal = pty.openpty()
    with (
        os.fdopen(screen, "rb", buffering=0) as shown,
        os.fdopen(terminal, "w") as stdout,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", stdout)
        run("parse", "--text", "ok \x1b[2J", "--to", "text")
        assert shown.readline().decode() == "ok \ufffd[2J\r\n"
    assert run("parse", "--text", "ok \x1b[2J", "--to", "text").out == "ok \x1b[2J\n"


def test_closed_output_is_one_line(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert_fails(run("parse", "--text", "kal"), "standard output is closed")


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_temporary_folder_that_cannot_be_used_is_named(run, monkeypatch, output):
    monkeypatch.setattr(tempfile, "tempdir", "gone")
    assert_fails(run("parse", write("a.jsonl", '"kal"'), "-o", output), "gone", "TMPDIR")
    assert not Path(output).exists()


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (RuntimeError("Failed to allocate memory for requested buffer"), "out of memory"),
        (sqlite3.OperationalError("database or disk is full"), "TMPDIR"),
    ],
)
def test_running_out_of_room_is_one_line(run, monkeypatch, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(FakeStage, "__call__", fail)
    assert_fails(run("parse", "--text", "kal"), message)


def test_a_record_too_deep_to_send_to_a_worker_is_refused(run):
    write("a.jsonl", '{"text": "kal", "a": ' + "[" * 600 + "]" * 600 + "}")
    assert_fails(run("parse", "a.jsonl"), "a.jsonl:1", "nested")


def test_workers_keep_the_order_up_to_a_bad_item(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def items():
        yield from range(30)
        raise InputError("bad")

    done = []
    with pytest.raises(InputError):
        done.extend(in_workers(str, items(), 2))
    assert done == [(number, str(number)) for number in range(30)]


def test_a_dead_worker_is_an_error(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    harmless, fatal = signal.SIGINT, signal.SIGKILL
    with pytest.raises(KhichdiError, match="worker process died"):
        list(in_workers(signal.raise_signal, iter([harmless, fatal, *[harmless] * 20]), 2))
