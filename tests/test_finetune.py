"""`khichdi train`."""

import pytest
from paper_data import conllu, english, mixed, sentences

import khichdi


def write(tmp_path, trees, edit=lambda line: line):
    for name, part in (("train", trees[::2]), ("dev", trees[1::6])):
        (tmp_path / f"{name}.conllu").write_text("\n".join(map(edit, conllu(part))) + "\n", "utf-8")
    return ("train", "--train", "train.conllu", "--dev", "dev.conllu", "--out", "mine")


def test_fine_tuning_learns_a_new_relation_and_keeps_the_rest(cli, tmp_path):
    command = write(tmp_path, sentences(mixed), lambda line: line.replace("vocative", "vocative:friend"))
    assert cli(*command, "--epochs", 60).code == 0
    nlp = khichdi.load(tmp_path / "mine")
    assert nlp("raja tea lata hai frnd").tokens[-1].deprel == "vocative:friend"
    assert nlp("mujhe naya phone chahiye").normalized == "मुझे नया phone चाहिए"


def test_from_scratch_takes_its_labels_from_the_data(cli, tmp_path):
    def another_pair(line):
        return line.replace("CSID=hi", "Lang=tr").replace("CSID=en", "Lang=de")

    result = cli(*write(tmp_path, sentences(mixed), another_pair), "--from-scratch", "--epochs", 30)
    assert "las 100.00" in result.out
    tokens = khichdi.load(tmp_path / "mine")("raja tea lata hai frnd").tokens
    assert [token.lang for token in tokens] == ["tr", "de", "tr", "tr", "de"]
    assert [token.head for token in tokens] == [3, 3, 0, 3, 3]
    assert {token.norm for token in tokens} == {None}


def test_a_task_with_no_labels_is_left_out(cli, tmp_path):
    def only_tags(line):
        columns = line.split("\t")
        return "\t".join([*columns[:6], "_", "_", "_", "_"]) + "\n" * line.endswith("\n")

    assert cli(*write(tmp_path, sentences(english), only_tags), "--from-scratch", "--epochs", 20).code == 0
    nlp = khichdi.load(tmp_path / "mine")
    assert nlp.provides == {"upos"}
    assert [token.upos for token in nlp("king sees the tea").tokens] == ["NOUN", "VERB", "DET", "NOUN"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [(lambda line: "", "no sentences"), (lambda line: line.replace("\t0\troot", "\t1\tdep"), "sentence 1")],
)
def test_unusable_data_is_named_and_leaves_no_folder(cli, tmp_path, edit, message):
    result = cli(*write(tmp_path, sentences(english), edit))
    assert result.code == 1
    assert message in result.err
    assert not (tmp_path / "mine").exists()


def test_a_folder_that_holds_anything_is_not_overwritten(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    result = cli(*write(tmp_path, sentences(english)))
    assert (result.code, (tmp_path / "mine/notes.txt").read_text()) == (1, "keep")
    assert "already exists" in result.err
