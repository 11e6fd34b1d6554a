import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

from khichdi.training.builder import CHECKPOINTS, Builder, fingerprint


@pytest.fixture
def run(tmp_path):
    """A build of two steps, which returns the names of those that ran and the final text."""
    (tmp_path / "corpus").write_text("ab")

    def run(times=2):
        ran = []

        def upper(folder):
            ran.append("upper")
            (folder / "text").write_text((tmp_path / "corpus").read_text().upper())

        def repeat(folder):
            ran.append("repeat")
            (folder / f"text{times}").write_text((first.path / "text").read_text() * times)

        builder = Builder(tmp_path / "work")
        first = builder.step("upper", upper, inputs=[tmp_path / "corpus"])
        [result] = builder.step("repeat", repeat, inputs=[first, times]).path.iterdir()
        return ran, result.read_text()

    return run


def test_a_step_runs_again_only_when_what_it_reads_has_changed(run, tmp_path):
    assert run() == (["upper", "repeat"], "ABAB")
    assert run() == ([], "ABAB")
    assert run(times=1) == (["repeat"], "AB")
    (tmp_path / "corpus").write_text("cd")
    assert run(times=1) == (["upper", "repeat"], "CD")
    (tmp_path / "corpus").write_text("CD")
    assert run(times=1) == (["upper"], "CD")


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda folder: (folder / "text").unlink()])
def test_a_deleted_result_is_built_again(run, tmp_path, remove):
    run()
    remove(tmp_path / "work/upper")
    assert run() == (["upper"], "ABAB")


def test_checkpoints_outlive_an_interruption_but_not_a_change_of_inputs(tmp_path):
    found = []

    def interrupted(folder):
        found.append([file.name for file in folder.iterdir()])
        (folder / "half.pt").touch()
        raise KeyboardInterrupt

    for recipe in ("quick", "quick", "full"):
        with pytest.raises(KeyboardInterrupt):
            Builder(tmp_path).step("model", interrupted, [recipe])
    assert found == [[], ["half.pt"], []]


def test_a_finished_step_does_not_need_its_checkpoints(tmp_path):
    def build(folder):
        (folder / CHECKPOINTS).mkdir()
        (folder / CHECKPOINTS / "last.pt").touch()

    step = Builder(tmp_path).step("model", build)
    shutil.rmtree(step.path / CHECKPOINTS)
    assert Builder(tmp_path).step("model", pytest.fail) == step


def test_every_step_starts_from_the_same_seed(tmp_path):
    def draw(folder):
        (folder / "drawn").write_text(str(torch.rand(3)))

    first, second = (Builder(tmp_path).step(name, draw) for name in "ab")
    assert first.fingerprint == second.fingerprint


def test_a_file_counts_by_its_contents_however_it_is_nested(tmp_path):
    @dataclass
    class Source:
        path: Path

    prints = []
    for name, text in (("a", "same"), ("b", "same"), ("c", "other")):
        (tmp_path / name).write_text(text)
        prints.append(fingerprint({"sources": [Source(tmp_path / name)]}))
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.parametrize("value", [object(), lambda: None])
def test_an_input_with_no_lasting_repr_is_refused(value):
    with pytest.raises(TypeError, match="cannot be an input"):
        fingerprint([value])
