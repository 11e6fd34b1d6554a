"""Model folders that release 0.1.0's `khichdi train` wrote still give the answers that it recorded.

Both are tiny, and know only the sentences of paper_data.py. One was fine-tuned from a base that 0.1.0's
`rebuild` made, so it has spelling tables, spellers and trigrams. The other was trained from scratch.
Their networks were made narrow and their class vectors began at zero, so that the archive is small.
"""

import json
import tarfile
from pathlib import Path

import pytest

import khichdi

FILES = Path(__file__).with_name("release_0_1_0")
ANSWERS = list(map(json.loads, (FILES / "answers.jsonl").read_bytes().splitlines()))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    with tarfile.open(FILES / "models.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", ["fine-tuned", "from-scratch"])
def test_tags_and_trees_are_the_old_ones_and_the_new_fields_are_empty(models, name):
    answers = [answer for answer in ANSWERS if answer["model"] == name]
    docs = list(khichdi.load(models / name).pipe(answer["text"] for answer in answers))
    for field in ("lang", "upos", "head", "deprel"):
        assert [[getattr(t, field) for t in doc.tokens] for doc in docs] == [a[field] for a in answers]
    assert {(t.lemma, t.feats, t.entity) for doc in docs for t in doc.tokens} == {(None, None, None)}


@pytest.mark.parametrize("decoding", ["context", "three-step", "fragment", "first-best"])
def test_a_fine_tuned_model_still_spells_hindi(models, decoding):
    nlp = khichdi.load(models / "fine-tuned", decoding=decoding)
    tokens = nlp("raja tea lata hai frnd").tokens + nlp("dost water chahta hai frnd").tokens
    assert [t.norm for t in tokens if t.lang == "hi"] == ["राजा", "लाता", "है", "दोस्त", "चाहता", "है"]
    assert nlp.transliterate("ghar")[0].form == "घर"


def test_a_model_from_scratch_still_has_no_norms(models):
    assert {token.norm for token in khichdi.load(models / "from-scratch")("raja tea lata hai").tokens} == {
        None
    }
