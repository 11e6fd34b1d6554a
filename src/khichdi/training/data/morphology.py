"""Treebanks' lemmas and features, brought to our conventions. docs/grammar.md describes them."""

import re

from khichdi.doc import Token
from khichdi.grammar.auxiliaries import auxiliary_lemma
from khichdi.grammar.features import permitted
from khichdi.grammar.paradigms import DEFECTIVE, INFINITIVE, WALA, spelling_key
from khichdi.languages import ENGLISH, HINDI
from khichdi.text.scripts import canonical, has_devanagari, is_universal

_VERBS = ("VERB", "AUX")
_WITHOUT_INFINITIVE = {
    spelling_key(form): lemma for lemma, forms in {**DEFECTIVE, WALA[0]: WALA}.items() for form in forms
}
# HDTB lemmatises these in two ways, or in a way that no dictionary does.
_SETTLED = {"सभी": "सब", "यही": "यह", "वही": "वह", "वहीं": "वहीं", "यहीं": "यहीं", "वो": "वह", "ये": "यह"}
_PRONOUN_TYPES = {"कोई": "Ind", "कुछ": "Ind", "जो": "Rel", "सब": "Tot", "कौन": "Int", "क्या": "Int"}
_GLIDES = [(re.compile("(?<=[^्])ये"), "ए"), (re.compile("(?<=[^्])यी$"), "ई")]
# In a Hindi verb, ड and ढ after a vowel are always flaps.
_FLAP = re.compile("(?<=[^्ंँ])([डढ])(?![़्])")


def convert_morphology(tree: list[Token], role: str) -> list[Token]:
    """A sentence of hdtb, pud or ewt with our lemmas, and with feats that are "" where a word has none."""
    if role == "ewt":
        return [_english_word(token) for token in tree]
    return [_hindi_word(token, stems=role == "hdtb") for token in tree]


def _english_word(token: Token) -> Token:
    lemma = token.form if token.upos == "PUNCT" else token.lemma
    return token._replace(lemma=lemma, feats=permitted(token.feats or "", token.upos, ENGLISH.tag))


def _hindi_word(token: Token, *, stems: bool) -> Token:
    lemma = _hindi_lemma(token, stems=stems)
    features = dict(feature.split("=", 1) for feature in (token.feats or "").split("|") if "=" in feature)
    if token.upos == "ADV" and "PronType" in features:
        features = {}  # HDTB declines अब and यहाँ, which it takes for pronouns
    elif token.upos in ("PRON", "DET") and lemma in _PRONOUN_TYPES:
        features["PronType"] = _PRONOUN_TYPES[lemma]
    elif token.upos == "DET" and features.get("PronType") == "Prs" and lemma in ("यह", "वह"):
        features["PronType"] = "Dem"
    elif features.get("Mood") == "Sub" and _respelled(token.form).endswith(("िए", "इए")):
        features["Mood"] = "Imp"  # कीजिए and बताइए are polite imperatives
    feats = "|".join(f"{name}={value}" for name, value in features.items())
    return token._replace(lemma=lemma, feats=permitted(feats, token.upos, HINDI.tag))


def _hindi_lemma(token: Token, *, stems: bool) -> str | None:
    if token.upos == "PUNCT" or is_universal(token.form) or not has_devanagari(token.form):
        return token.form
    if token.lemma is None or not has_devanagari(token.lemma):
        return None
    lemma = canonical(token.lemma)
    if token.upos in _VERBS:
        return _verb_lemma(token, lemma, stems=stems)
    if token.upos == "PROPN":
        return lemma
    return _SETTLED.get(token.form, _respelled(lemma) if lemma.endswith("िये") else lemma)


def _verb_lemma(token: Token, lemma: str, *, stems: bool) -> str:
    form = _respelled(token.form)
    listed = auxiliary_lemma(form, HINDI.tag)
    if token.upos == "AUX" and listed:
        return listed
    if spelling_key(form) in _WITHOUT_INFINITIVE:
        return _WITHOUT_INFINITIVE[spelling_key(form)]
    if listed == "है":
        return "होना"
    lemma = _FLAP.sub("\\1़", lemma)
    # बना is the stem of बनाया, but जाना is no stem of जाने.
    is_infinitive = lemma.endswith(INFINITIVE) and (
        not _FLAP.sub("\\1़", form).startswith(lemma) or (form == lemma and "Inf" in (token.feats or ""))
    )
    return lemma + INFINITIVE if stems and not is_infinitive and lemma not in DEFECTIVE else lemma


def _respelled(word: str) -> str:
    for pattern, replacement in _GLIDES:
        word = pattern.sub(replacement, word)
    return word
