"""`khichdi train`."""

import re

import pytest
from paper_data import conllu, english, mixed, sentences

import khichdi


def write(tmp_path, trees, edit=lambda line: line):
    for name, part in (("train", trees[::2]), ("dev", trees[1::6])):
        (tmp_path / f"{name}.conllu").write_text("\n".join(map(edit, conllu(part))) + "\n", "utf-8")
    return ("train", "--train", "train.conllu", "--dev", "dev.conllu", "--out", "mine")


def test_fine_tuning_learns_a_new_relation_and_keeps_the_rest(cli, tmp_path):
    command = write(tmp_path, sentences(mixed), lambda line: line.replace("vocative", "vocative:friend"))
    assert cli(*command, "--epochs", 30).code == 0
    nlp = khichdi.load(tmp_path / "mine")
    assert nlp("raja tea lata hai frnd").tokens[-1].deprel == "vocative:friend"
    assert nlp("mujhe naya phone chahiye").normalized == "मुझे नया phone चाहिए"


def test_every_output_can_be_taught(cli, tmp_path):
    def labelled(line):
        columns = line.split("\t")
        if columns[1] == "tea":
            columns[2], columns[5], columns[9] = "chai", "Number=Coll", f"{columns[9]}|NER=B-DRINK"
        return "\t".join(columns)

    trees = sentences(mixed)
    # Each text is two sentences, and the second starts where no model would think so.
    lines = [
        line for tree in trees for line in ["# newdoc", *conllu([tree, [("to", "en", None, "X", 0, "root")]])]
    ]
    for name in ("train", "dev"):
        text = "\n".join(labelled(line) if "\t" in line else line for line in lines)
        (tmp_path / f"{name}.conllu").write_text(text + "\n", "utf-8")
    assert (
        cli("train", "--train", "train.conllu", "--dev", "dev.conllu", "--out", "mine", "--epochs", 30).code
        == 0
    )
    nlp = khichdi.load(tmp_path / "mine")
    doc = nlp("raja tea lata hai frnd to")
    assert (doc.tokens[1].lemma, doc.tokens[1].feats) == ("chai", "Number=Coll")
    assert [(entity.text, entity.label) for entity in doc.entities] == [("tea", "DRINK")]
    assert [len(sentence.tokens) for sentence in doc.sentences] == [5, 1]
    assert nlp.conventions == "treebank"


def test_a_file_without_norms_leaves_norms_and_their_confidence_alone(cli, nlp, tmp_path):
    command = write(tmp_path, sentences(mixed), lambda line: re.sub(r"\|Norm=.*", "", line))
    assert cli(*command, "--epochs", 3).code == 0
    text = "mujhe naya phone chahiye plz"
    before, after = nlp(text), khichdi.load(tmp_path / "mine")(text)
    assert after.normalized == before.normalized
    for old, new in zip(before.tokens, after.tokens, strict=True):
        assert new.confidence.norm == pytest.approx(old.confidence.norm, abs=0.1)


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
