import pytest

from khichdi.doc import Token
from khichdi.grammar.lemmas import Lemmatizer
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.sources import Source, Sources
from khichdi.training.lemmas import teach_lemmas, write_lemmas

# Words are written as form/UPOS/lemma, and then features. HDTB's lemma of a verb is its stem.
HDTB = """किया/VERB/कर की/VERB/कर की/ADP/का गयी/VERB/जा पढ़ा/VERB/पढ लड़के/NOUN/लड़का कमरे/NOUN/कमरा
बनाने/VERB/बन कमरों/NOUN/कमरा लड़कों/NOUN/लड़का घरों/NOUN/घर दिनों/NOUN/दिन ,/PUNCT/COMMA"""
EWT = """dogs/NOUN/dog cats/NOUN/cat cities/NOUN/city stories/NOUN/story went/VERB/go I/PRON/I me/PRON/I
saw/NOUN/saw saw/VERB/see walked/VERB/walk talked/VERB/talk friend/NOUN/friend and/ADP/on/Typo=Yes"""
EWT += " found/VERB/find/Tense=Past" * 5 + " found/VERB/found/VerbForm=Inf" * 3
VERBS = "मँगाना करना जाना देना होना बनना बनाना चाहना रहना".split()


def conllu(words):
    rows = [[*word.split("/"), "_"] for word in words.split()]
    return "".join(
        f"1\t{form}\t{lemma}\t{upos}\t_\t{feats}\t0\troot\t_\t_\n\n" for form, upos, lemma, feats, *_ in rows
    )


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    data, model = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("model")
    files = {
        "hdtb": conllu(HDTB),
        "ewt": conllu(EWT),
        "hi-words": "पैसा\t90\nपैसों\t30\nपैसे\t70\n",
        "unimorph": "".join(f"{verb}\t{verb}\tV\n" for verb in VERBS),
        "forms": "mangaya\t50\tमँगाया\n",
    }
    for role, text in files.items():
        (data / role).write_text(text, "utf-8")
    write_lemmas(Sources(Source(data / role, role, "CC0") for role in files), model)
    return ModelFolder.write(model, [])


def lemma_of(folder, norm, upos, lang, feats=None):
    return Lemmatizer.open(folder)([norm], [upos], [lang], [feats])[0][0]


def taught(words, base, path, lang=None):
    rows = [word.split("/") for word in words.split()]
    tree = [Token(form, lang=lang, upos=upos, lemma=lemma) for form, upos, lemma in rows]
    assert teach_lemmas([tree], base, path)
    return ModelFolder.write(path, [])


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("hi", "किया/VERB/करना की/VERB/करना की/ADP/का करियो/VERB/करना करूँगी/VERB/करना दीजिए/VERB/देना"),
        ("hi", "गई/VERB/जाना गयी/VERB/जाना मंगाया/VERB/मँगाना मँगाओ/VERB/मँगाना पढ़ा/VERB/पढ़ना"),
        ("hi", "उसने/PRON/वह वो/PRON/वह मेरेको/PRON/मैं इन्होंने/PRON/यह पैसों/NOUN/पैसा पैसे/NOUN/पैसा"),
        ("hi", "हूं/AUX/है होगा/AUX/है होगा/VERB/होना थीं/AUX/था रही/AUX/रहना दिया/AUX/देना"),
        ("en", "friends/NOUN/friend Friends/NOUN/friend parties/NOUN/party kicked/VERB/kick me/PRON/I"),
        ("en", "saw/NOUN/saw saw/VERB/see Is/AUX/be don't/AUX/do I'm/PRON/I"),
        ("en", "sung/VERB/sing knives/NOUN/knife and/ADP/and rs/NOUN/rs"),
        ("hi", "बनाने/VERB/बनाना परसों/NOUN/परसों लड़\u200dके/NOUN/लड़का"),
        ("ne", "Delhis/PROPN/Delhis Friends/NOUN/Friends"),
        ("univ", ",/PUNCT/, #dogs/NOUN/#dogs"),
        ("other", "gatos/NOUN/gatos"),
    ],
)
def test_lemmas(base, lang, words):
    norms, tags, expected = zip(*(word.split("/") for word in words.split()), strict=True)
    lemmas, probabilities = Lemmatizer.open(base)(norms, tags, [lang] * len(norms))
    assert lemmas == list(expected)
    assert ((probabilities > 0) & (probabilities <= 1)).all()


def test_features_choose_between_two_verbs(base):
    assert lemma_of(base, "found", "VERB", "en", "Tense=Past") == "find"
    assert lemma_of(base, "found", "VERB", "en", "VerbForm=Inf") == "found"


@pytest.mark.parametrize(
    ("norm", "upos", "feats", "lemma"),
    [
        ("बना", "VERB", "Aspect=Perf|Gender=Masc", "बनना"),
        ("बना", "VERB", "", "बनाना"),
        ("बना दिया", "VERB", "Aspect=Perf", "बनाना"),
        ("बना है", "VERB", "Aspect=Perf", "बनना"),
        ("चाह रहे", "VERB", None, "चाहना"),
        ("किसी ने", "PRON", None, "कोई"),
        ("दिल्ली में", "PROPN", None, "दिल्ली"),
    ],
)
def test_stems_perfectives_and_words_typed_as_one(base, norm, upos, feats, lemma):
    assert lemma_of(base, norm, upos, "hi", feats) == lemma


def test_a_guess_is_less_sure_than_a_listed_word(base):
    _, (listed, guessed, ambiguous) = Lemmatizer.open(base)(
        ["dogs", "zorbs", "found"], ["NOUN", "NOUN", "VERB"], ["en"] * 3
    )
    assert listed > guessed > ambiguous


def test_a_users_lemmas_replace_ours_and_the_rest_stay(base, tmp_path):
    folder = taught("किया/VERB/कर stories/NOUN/stories", base, tmp_path)
    assert lemma_of(folder, "किया", "VERB", "hi") == "कर"
    assert lemma_of(folder, "stories", "NOUN", "en") == "stories"
    assert lemma_of(folder, "cities", "NOUN", "en") == "city"


def test_a_new_table_learns_endings_with_no_language_tags(tmp_path):
    folder = taught("gatos/NOUN/gato perros/NOUN/perro fue/VERB/ir", None, tmp_path)
    assert Lemmatizer.open(folder)(["libros", "fue"], ["NOUN", "VERB"])[0] == ["libro", "ir"]


def test_trees_without_lemmas_write_no_table(tmp_path):
    assert not teach_lemmas([[Token("word", upos="NOUN")]], None, tmp_path)
    assert not list(tmp_path.iterdir())
