import numpy as np
import pytest
from paper_data import write_data

from khichdi import Candidate, ModelError, Pipeline
from khichdi.normalize.ngram import estimate
from khichdi.normalize.sentence import SentenceDecoder
from khichdi.stage import Batch
from khichdi.stages.trigram import SentenceNormalizer
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.sources import Sources
from khichdi.training.spelling import language_models

TEXT = {
    "hi": ["घर में", "मैं खुश", "मैं ठीक", "अब मैं", "आज मैं", "चाय डालो", "दूध डालो"],
    "en": ["pot of tea", "pet dog", "pet cat", "my pet", "home now"],
}
OPTIONS = {
    "me": [Candidate("मैं", 0.55), Candidate("में", 0.45)],
    "pt": [Candidate("pet", 0.55), Candidate("pot", 0.45)],
}


@pytest.fixture(scope="module")
def decoder():
    models = {
        lang: estimate([f"{n} {line} {n}".split() for line in lines for n in range(9)])
        for lang, lines in TEXT.items()
    }
    tables = {
        lang: np.zeros((len(models[other].words), 1), int) for lang, other in (("hi", "en"), ("en", "hi"))
    }
    for english, hindi in (("home", "घर"), ("of", "का"), ("pot", "चाय")):
        tables["hi"][models["en"].ids([english])] = models["hi"].ids([hindi])
        tables["en"][models["hi"].ids([hindi])] = models["en"].ids([english])
    return SentenceDecoder(models, tables)


def decode(decoder, tagged, decoding):
    forms, langs = zip(*(token.split("/") for token in tagged.split()), strict=True)
    options = [[] if form == "," else OPTIONS.get(form, [Candidate(form, 1.0)]) for form in forms]
    chosen = decoder.choose(options, langs, [0, len(forms)], decoding)
    return " ".join(o[i].form for o, i in zip(options, chosen, strict=True) if o)


@pytest.mark.parametrize(
    ("tagged", "first_best", "fragment", "three_step"),
    [
        ("घर/hi me/hi", "घर मैं", "घर में", "घर में"),
        ("घर/hi ,/univ me/hi", "घर मैं", "घर में", "घर में"),
        ("pt/en of/en tea/en", "pet of tea", "pot of tea", "pot of tea"),
        # Only three-step decoding sees across a switch.
        ("home/en me/hi", "home मैं", "home मैं", "home में"),
    ],
)
def test_what_each_decoder_can_see(decoder, tagged, first_best, fragment, three_step):
    found = [decode(decoder, tagged, decoding) for decoding in ("first-best", "fragment", "three-step")]
    assert found == [first_best, fragment, three_step]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("trigrams")
    language_models.build(Sources.open(write_data(tmp_path_factory.mktemp("data"))), path)
    return ModelFolder.write(path, [])


def test_the_built_lexicon_links_the_two_models(folder):
    decoder = SentenceDecoder.load(folder)
    first = decoder.translations["hi"][decoder.models["en"].index["water"], 0]
    assert decoder.models["hi"].words[first] == "पानी"


def propose(words, lang, n):
    spellings = {"wtr": ["waiter", "water"], "tea": ["tea"], "ghar": ["गर", "घर"]}
    return [[Candidate(form, 0.5) for form in spellings.get(word, [])][:n] for word in words]


def test_the_stage_changes_only_roman_words_that_it_is_free_to(folder):
    forms = ["the", "Wtr", "TEA", "Ghar", "घर", "Ghar", "ghar", "@ghar", "zzz"]
    batch = Batch.of([forms[:2], forms[2:3], forms[3:]])
    batch.columns["lang"] = ["en", "en", "en", "hi", "hi", "ne", "hi", "hi", "hi"]
    batch.columns["norm"] = [*[None] * 6, "गार", None, None]
    SentenceNormalizer(folder, "three-step", propose)(batch, frozenset({"norm"}))
    assert batch.columns["norm"] == ["the", "Water", "TEA", "घर", "घर", "Ghar", "गार", "@ghar", "zzz"]


def test_the_stage_transliterates(folder):
    nlp = Pipeline([SentenceNormalizer(folder, "first-best", propose)])
    assert [candidate.form for candidate in nlp.transliterate("Ghar", 2)] == ["गर", "घर"]


def test_an_unknown_decoding_is_refused(folder):
    with pytest.raises(ModelError, match="three-step, fragment, first-best"):
        SentenceNormalizer(folder, "context", propose)
