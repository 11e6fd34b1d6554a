"""A rule-based stage, for tests in which the model is not the point."""

from itertools import pairwise

from khichdi.doc import Candidate
from khichdi.fields import FIELDS, OUTSIDE
from khichdi.stage import MAX_FORM_CHARACTERS, MAX_SENTENCE_TOKENS
from khichdi.text.scripts import has_devanagari, is_universal

HINDI = {"yaar": "यार", "kal": "कल", "ka": "का", "hai": "है", "ghar": "घर", "chalo": "चलो", "krdo": "कर दो"}
ENGLISH = {"ws": "was", "plz": "please"}
LEMMAS = {"चलो": "चलना", "was": "be"}
FEATURES = {"घर": "Gender=Masc|Number=Sing", "was": "Mood=Ind|Tense=Past|VerbForm=Fin"}
NAMES = {"asha": "PER", "rao": "PER", "pune": "LOC", "isro": "ORG", "holi": "MISC"}


def language(form):
    if is_universal(form):
        return "univ"
    if form.lower() in NAMES:
        return "ne"
    return "hi" if form.lower() in HINDI or has_devanagari(form) else "en"


def fill(batch, field, guesses):
    given = batch.columns.get(field) or [None] * len(guesses)
    batch.columns[field] = [
        guess if value is None else value for value, guess in zip(given, guesses, strict=True)
    ]
    batch.confidence[field] = [0.5 if form.endswith("x") else 0.99 for form in batch.forms]


def norms_of(batch):
    langs = batch.columns.get("lang") or [None] * len(batch.forms)
    given = batch.columns.get("norm") or [None] * len(batch.forms)
    tables = {"hi": HINDI, "en": ENGLISH}
    return [
        norm or tables.get(lang or language(form), {}).get(form.lower(), form)
        for form, lang, norm in zip(batch.forms, langs, given, strict=True)
    ]


def entity_tags(batch):
    """Neighbouring names of one type make one entity."""
    tags = []
    for start, end in pairwise(batch.bounds):
        types = [NAMES.get(form.lower()) for form in batch.forms[start:end]]
        for previous, current in pairwise([None, *types]):
            position = "I" if current == previous else "B"
            tags.append(f"{position}-{current}" if current else OUTSIDE)
    return tags


class FakeStage:
    """Looks words up, and hangs each token on the root. It doubts words that end in x."""

    def __init__(self, folder=None, provides=FIELDS, needs=(), decoding=None):
        self.provides, self.needs = frozenset(provides), frozenset(needs)
        self.decoding = decoding
        self.calls = []

    def __call__(self, batch, wanted):
        assert all(0 < end - start <= MAX_SENTENCE_TOKENS for start, end in pairwise(batch.bounds))
        assert all(0 < len(form) <= MAX_FORM_CHARACTERS for form in batch.forms)
        assert wanted <= self.provides and self.needs <= batch.columns.keys()
        self.calls.append((len(batch.forms), wanted))
        if "lang" in wanted:
            fill(batch, "lang", list(map(language, batch.forms)))
        if "norm" in wanted:
            fill(batch, "norm", norms_of(batch))
        if "lemma" in wanted:
            fill(batch, "lemma", [LEMMAS.get(norm, norm) for norm in norms_of(batch)])
        if "feats" in wanted:
            fill(batch, "feats", [FEATURES.get(norm, "") for norm in norms_of(batch)])
        if "entity" in wanted:
            fill(batch, "entity", entity_tags(batch))
        if "upos" in wanted:
            fill(batch, "upos", ["SYM" if is_universal(form) else "NOUN" for form in batch.forms])
        if wanted & {"head", "deprel"}:
            given = batch.columns.get("head") or [None] * len(batch.forms)
            heads = []
            for start, end in pairwise(batch.bounds):
                known = given[start:end]
                root = known.index(0 if 0 in known else None)
                heads += [0 if i == root else root + 1 for i in range(end - start)]
            fill(batch, "head", heads)
            fill(batch, "deprel", ["dep" if head else "root" for head in batch.columns["head"]])

    def transliterate(self, words, n):
        return [[Candidate(HINDI.get(word, word), 0.75), Candidate("क", 0.25)][:n] for word in words]


def is_tree(tokens):
    """One root, labelled so, which every token reaches."""
    children = {}
    for number, token in enumerate(tokens, 1):
        children.setdefault(token.head, []).append(number)
    reached = list(children.get(0, []))
    if len(reached) != 1:
        return False
    for number in reached:
        reached += children.get(number, [])
    return len(reached) == len(tokens) and all((t.head == 0) == (t.deprel == "root") for t in tokens)
