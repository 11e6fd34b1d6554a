"""The measures of whole posts, the conventions, and the command."""

import json

import pytest

from khichdi import InputError
from khichdi.cli.evaluate import raw_texts
from khichdi.formats.conllu import read_conllu
from khichdi.metrics.scores import score


def conllu(*posts):
    """Each post is its sentences, and each of those its words: form, MISC and optionally other columns."""
    lines = []
    for number, post in enumerate(posts, 1):
        lines.append(f"# newdoc id = {number}")
        for sentence in post:
            for index, word in enumerate(sentence, 1):
                form, misc, lemma, upos, feats, head, deprel = [*word.split(" "), *"______"][:7]
                cells = [index, form, lemma, upos, "_", feats, head, deprel, "_", misc.replace("~", " ")]
                lines.append("\t".join(map(str, cells)))
            lines.append("")
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(*posts, name="gold.conllu"):
        (tmp_path / name).write_text(conllu(*posts), "utf-8")
        return list(read_conllu(tmp_path / name))

    return read


GOLD = (
    [
        ["Asha CSID=ne|NER=B-PER|Devanagari=आशा", "Rao CSID=ne|NER=I-PER", "gaye CSID=hi|Norm=गए"],
        ["fav CSID=en|AlsoNorm=favourite,favorite", "zzz _"],
    ],
    [["plz CSID=en|Norm=please", "krdo CSID=hi|Norm=कर~दो", "! CSID=univ"], ["Pune CSID=ne|NER=B-LOC"]],
    [["otp CSID=en", "did CSID=en|SpaceAfter=No", "nt CSID=en|Norm=not"]],
)
SYSTEM = (
    [
        ["Asha CSID=hi|Norm=आशा|NER=B-PER", "Rao CSID=ne", "gaye CSID=hi|Norm=गये"],
        ["fav CSID=en|Norm=Favorite", "zzz CSID=en|Norm=sleep"],
    ],
    [["plz CSID=en", "krdo CSID=hi|Norm=करदो", "! CSID=univ", "Pune CSID=ne|NER=B-LOC"]],
    [["otp CSID=en|Norm=out", "didnt CSID=en|Norm=did~not"]],
)


def test_whole_posts_and_their_words(read):
    scores = score(read(*GOLD), read(*SYSTEM))
    expected = {"posts": 100 / 3, "hindi-words": 100, "words-kept": 500 / 6, "english-repairs": 0}
    expected |= {"entities": 50, "entity:LOC": 100, "entity:PER": 0, "sentence-starts": 200 / 3}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert [scores.support(name) for name in ("posts", "hindi-words", "english-repairs")] == [3, 2, 1]


def test_only_the_columns_that_the_gold_has_are_scored(read, fake):
    gold = read([["kal CSID=hi", "plz CSID=en"]])
    assert [token.norm for token in gold[0].tokens] == [None, None]
    names = {name.partition(":")[0] for name in score(gold, fake.annotate(gold))}
    assert names == {"tokens", "sentences", "lang", "switch"}


def test_lemmas_and_features(read):
    gold = read([["was _ be AUX Tense=Past", "it _ it PRON _", "ok _ _ ADJ Degree=Pos", "then _ then ADV _"]])
    system = read(
        [["was _ be AUX Tense=Past", "it _ its PRON Case=Nom", "ok _ ok ADJ _", "then _ then ADV _"]]
    )
    scores = score(gold, system)
    assert (scores["lemma"], scores["feats"]) == pytest.approx((200 / 3, 50))


def tomorrow(relation, norm):
    return [[f"kal CSID=hi|Norm=कल _ NOUN _ 2 {relation}", f"krdo CSID=hi|Norm={norm} _ VERB _ 0 root"]]


def test_a_convention_is_no_error_unless_the_treebanks_are_asked_for(read):
    treebank, standard = read(tomorrow("nmod", "करदो")), read(tomorrow("obl", "कर~दो"))
    for sides in [(treebank, standard), (standard, treebank)]:
        for conventions, expected in [(None, 100), ("ud", 100), ("treebank", 50)]:
            scores = score(*sides, conventions=conventions)
            assert (scores["las"], scores["norm:hi"]) == (expected, expected)
    assert score(treebank, treebank).conventions == "treebank"
    assert score(treebank, read(tomorrow("obj", "करदो")), conventions="ud")["las"] == 50
    with pytest.raises(InputError, match="conventions"):
        score(treebank, standard, conventions="UD")


def test_one_slip_does_not_hide_a_convention_and_shared_habits_are_not_one(read):
    nmod, obl = tomorrow("nmod", "करदो"), tomorrow("obl", "करदो")
    treebank = read(*[nmod] * 20, *[obl] * 20)
    assert score(treebank, read(nmod, *[obl] * 39))["las"] == 100
    assert score(treebank, read(*[nmod] * 10, *[obl] * 30))["las"] == 87.5


def test_sentence_starts_are_scored_only_where_the_model_had_to_find_them(cli, read, fake_model):
    read([["kal CSID=hi", "? CSID=univ"], ["chalo CSID=hi"], ["ghar CSID=hi"]])
    command = ("evaluate", "gold.conllu", "--model", fake_model, "--to", "json")
    assert "sentence-starts" not in json.loads(cli(*command).out)["scores"]
    assert json.loads(cli(*command, "--raw").out)["scores"]["sentence-starts"]["score"] == 66.67


def test_the_command_says_which_conventions_it_used(cli, read):
    read(tomorrow("nmod", "करदो"))
    read(tomorrow("obl", "कर~दो"), name="system.conllu")
    command = ("evaluate", "gold.conllu", "--system", "system.conllu")
    assert "standard UD" in cli(*command).out
    exact = json.loads(cli(*command, "--conventions", "treebank", "--to", "json").out)
    assert (exact["conventions"], exact["scores"]["las"]["score"]) == ("treebank", 50)
    both = json.loads(cli(*command, "--baseline", "gold.conllu", "--to", "json").out)
    assert (both["conventions"], both["comparison"]["las"]["gain"]) == ("ud", 0)


def test_the_words_that_differ_are_listed(cli, read):
    read(*GOLD)
    read(*SYSTEM, name="system.conllu")
    command = ("evaluate", "gold.conllu", "--system", "system.conllu", "--differences")
    rows = json.loads(cli(*command, "--to", "json").out)["differences"]
    assert [tuple(row.values()) for row in rows] == [
        ("1", 1, "Asha", "lang", "ne", "hi"),
        ("1", 2, "Rao", "entity", "I-PER", "O"),
        ("3", 1, "plz", "norm", "please", "plz"),
        ("4", 1, "Pune", "sentence", "starts", "goes on"),
        ("5", 1, "otp", "norm", "otp", "out"),
        ("5", 2, "did", "token", "did", "didnt"),
        ("5", 3, "nt", "token", "nt", "didnt"),
    ]
    assert cli(*command).out.splitlines()[-1].split() == ["5", "3", "nt", "token", "nt", "didnt"]
    assert "Nothing differs" in cli("evaluate", "gold.conllu", "--system", "gold.conllu", "--differences").out


def test_a_name_that_promises_another_format_is_refused(cli, read, tmp_path):
    read(*GOLD)
    result = cli("evaluate", "gold.conllu", "--system", "gold.conllu", "-o", "scores.csv")
    assert (result.code, ".txt or .json" in result.err) == (1, True)
    assert not (tmp_path / "scores.csv").exists()


def test_any_output_can_be_given(cli, read, fake_model):
    read([["kal _ yesterday NOUN _ 2 obl", "aana _ come VERB _ 0 root"]])
    command = ("evaluate", "gold.conllu", "--model", fake_model, "--to", "json")
    alone = json.loads(cli(*command).out)["scores"]
    helped = json.loads(cli(*command, "--given", "lemma", "--given", "head").out)["scores"]
    assert [side[name]["score"] for side in (alone, helped) for name in ("lemma", "uas")] == [0, 0, 100, 100]
    assert "no entity to give" in cli(*command, "--given", "entity").err
    assert "not 'pos'" in cli(*command, "--given", "pos").err


def test_raw_text_has_a_multiword_tokens_own_form(tmp_path, fake):
    rows = [("1-2", "krdo", "SpaceAfter=No"), ("1", "kar", "_"), ("2", "do", "_")], [("1", "!", "_")]
    blocks = ["".join(f"{id}\t{form}" + "\t_" * 7 + f"\t{misc}\n" for id, form, misc in s) for s in rows]
    (tmp_path / "gold.conllu").write_text("# newdoc\n" + "\n".join(blocks))
    gold = list(read_conllu(tmp_path / "gold.conllu"))
    assert list(raw_texts(gold)) == ["krdo!"]
    assert score(gold, fake.pipe(["krdo!"]))["tokens"] == 40
    assert score(gold, fake.annotate(gold))["tokens"] == 100
