import pickle
import random
from itertools import count, islice

import pandas
import polars
import pytest
from fakes import FakeStage, is_tree

import khichdi
from khichdi import Confidence, Doc, InputError, ModelError, Pipeline, Sentence, Token


def sentence_doc(**columns):
    size = len(next(iter(columns.values())))
    doc = Doc.from_words([columns.pop("form", ["kal"] * size)])
    tokens = [t._replace(**{k: v[i] for k, v in columns.items()}) for i, t in enumerate(doc.tokens)]
    return Doc(doc.text, [Sentence(tokens)])


def values(token, names="lang norm upos head deprel"):
    return tuple(getattr(token, name) for name in names.split())


def test_a_doc_has_offsets_and_keeps_its_spacing(fake):
    doc = fake("  yaar,krdo!\tit ws ")
    assert doc.normalized == "  यार,कर दो!\tit was "
    assert [len(sentence.tokens) for sentence in doc.sentences] == [4, 2]
    assert values(doc.tokens[2], "form start end") == ("krdo", 7, 11)
    assert values(doc.tokens[2]) == ("hi", "कर दो", "NOUN", 1, "dep")
    assert doc.tokens[2].confidence.norm == 0.99


def test_empty_texts_keep_their_places(fake):
    assert [len(doc.tokens) for doc in fake.pipe(["", "kal", " \n", "a b", ""])] == [0, 1, 0, 2, 0]


@pytest.mark.parametrize(
    "column",
    [
        *(pandas.Series(["kal", None, "hai"], dtype=dtype) for dtype in (None, object, "string", "category")),
        pandas.Series(["kal", pandas.NaT, "hai"], index=["columns", "b", "c"], dtype=object),
        polars.Series(["kal", None, "hai"]),
    ],
)
def test_a_null_in_a_column_is_an_empty_cell(fake, column):
    assert [doc.normalized for doc in fake.pipe(column)] == ["कल", "", "है"]
    assert [len(candidates) for candidates in fake.transliterate_many(column, 1)] == [1, 0, 1]


@pytest.mark.parametrize("text", ["", "kal milte hain"])
def test_pipe_is_lazy(fake, text):
    read = count()
    assert len(list(islice(fake.pipe(text for _ in read), 3))) == 3
    assert next(read) < 5000


def test_texts_before_a_refused_one_are_not_lost(fake):
    docs = fake.pipe(["kal", "a" * 1_000_001])
    assert next(docs).normalized == "कल"
    with pytest.raises(InputError, match="1,000,001 characters"):
        next(docs)


def test_misuse_is_named(fake):
    for call, message in [
        (lambda: fake(None), "not NoneType"),
        (lambda: fake.pipe("kal"), "many texts"),
        (lambda: fake.pipe([], fields=["stem"]), "stem"),
        (lambda: fake.pipe([], script="latin"), "mixed, devanagari, roman"),
        (lambda: fake.pipe(pandas.DataFrame({"text": ["kal"]})), "one column"),
        (lambda: fake.pipe(polars.DataFrame({"text": ["kal"]})), "one column"),
        (lambda: list(fake.pipe([1.5])), "not float"),
        (lambda: fake.transliterate_many("kal"), "many words"),
        (lambda: fake.transliterate(None), "not NoneType"),
        (lambda: Doc.from_words(["kal"]), "list of words"),
        (lambda: Doc.from_words("kal"), "list of words"),
        (lambda: list(fake.annotate([Doc.from_words([[""]])])), "empty"),
        (lambda: fake.transliterate("kal", 0), "from 1 to"),
        (lambda: fake.transliterate("kal ka"), "several words"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_only_the_needed_stages_run():
    stages = [FakeStage(provides=["lang", "upos"]), FakeStage(provides=["norm"], needs=["lang"])]
    stages.append(FakeStage(provides=["head", "deprel"], needs=["upos"]))
    [doc] = Pipeline(stages).pipe(["kal"], fields=["norm"])
    assert [stage.calls for stage in stages] == [[(1, {"lang"})], [(1, {"norm"})], []]
    assert doc.tokens == [Token("kal", 0, 3, "hi", "कल", confidence=Confidence(lang=0.99, norm=0.99))]


def test_stages_see_clean_forms_and_users_see_their_own(fake):
    doc = fake("cafe\u0301 \u095bरा kal\u200b " + "a" * 100_000)
    assert [token.norm for token in doc.tokens] == ["cafe\u0301", "ज\u093cरा", "कल", "a" * 100_000]
    assert all(doc.text[token.start : token.end] == token.form for token in doc.tokens)


@pytest.mark.parametrize("size", [160, 161, 10_000, 70_000])
def test_a_long_sentence_is_one_tree(fake, size):
    [sentence] = fake("kal " * size).sentences
    assert len(sentence.tokens) == size and is_tree(sentence.tokens)
    assert max(tokens for tokens, _ in fake.stages[0].calls) < 33_000


@pytest.mark.parametrize("seed", range(40))
def test_kept_arcs_survive_in_a_sentence_of_any_length(fake, seed):
    rng = random.Random(seed)
    size, share = rng.choice([5, 170, 500]), rng.choice([0.1, 0.6, 0.99, 1])
    order = rng.sample(range(1, size + 1), size)
    tree = {node: rng.choice(order[:i]) if i else 0 for i, node in enumerate(order)}
    heads = [tree[node] if rng.random() < share else None for node in sorted(tree)]
    deprels = [None if head is None else "obj" if head else "root" for head in heads]
    [doc] = fake.annotate([sentence_doc(head=heads, deprel=deprels)], keep=["head", "deprel"])
    assert is_tree(doc.tokens)
    for token, head, deprel in zip(doc.tokens, heads, deprels, strict=True):
        assert head is None or (token.head, token.deprel, token.confidence.head) == (head, deprel, 1.0)


def test_old_values_go_unless_kept(fake):
    old = sentence_doc(lang=["ne", None], upos=["X", "X"], deprel=[None, "root"])
    [doc] = fake.annotate([old], keep=["lang", "deprel"])
    assert [values(token) for token in doc.tokens] == [
        ("ne", "kal", "NOUN", 2, "dep"),
        ("hi", "कल", "NOUN", 0, "root"),
    ]
    [doc] = fake.annotate([old], fields=["lang"])
    assert values(doc.tokens[0]) == ("hi", None, None, None, None)


@pytest.mark.parametrize(
    ("heads", "deprels", "message"),
    [
        ([2, 1, None], [None] * 3, "cycle"),
        ([0, None], [None, "root"], "both roots"),
        ([3, None], [None] * 2, "outside"),
        ([0, None], ["obj", None], "root goes with head 0"),
        ([None, None], ["obj", "obj"], "none is root"),
    ],
)
def test_impossible_constraints_are_refused(fake, heads, deprels, message):
    with pytest.raises(InputError, match=message):
        list(fake.annotate([sentence_doc(head=heads, deprel=deprels)], keep=["head", "deprel"]))


def test_transliteration_keeps_order_and_blanks(fake):
    assert [[c.form for c in each] for each in fake.transliterate_many(["kal", "", " hai"], 1)] == [
        ["कल"],
        [],
        ["है"],
    ]
    with pytest.raises(ModelError, match="cannot transliterate"):
        Pipeline([]).transliterate("kal")


def test_an_option_reaches_its_stage_or_is_refused(fake_model):
    assert khichdi.load(fake_model, decoding="fragment").stages[0].decoding == "fragment"
    with pytest.raises(InputError, match="unknown decoding"):
        khichdi.load(fake_model, decoding="best")
    with pytest.raises(ModelError, match="no encoder"):
        khichdi.load(fake_model, encoder=fake_model)


def test_a_pickle_holds_the_recipe_and_the_lexicon(fake_model):
    data = pickle.dumps(khichdi.load(fake_model, lexicon={"kal": "ne"}, decoding="fragment"))
    first, second = pickle.loads(data), pickle.loads(data)
    assert b"FakeStage" not in data and first.stages[0] is second.stages[0]
    assert first.stages[0].decoding == "fragment" and first("kal").tokens[0].lang == "ne"
