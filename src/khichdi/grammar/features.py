"""Which features a word may have, by its part of speech and language.

The table follows the lists that the Universal Dependencies contributors keep for Hindi and English
(universaldependencies.org). It leaves out what those permit only because a treebank has a stray case of it,
such as the gender of a comma.
"""

from functools import lru_cache

from khichdi.languages import ENGLISH, HINDI, OTHER

_AGREEMENT = "Gender=Fem,Masc Number=Plur,Sing"
_DECLENSION = f"Case=Acc,Nom {_AGREEMENT}"
_HINDI_VERB = (
    f"{_DECLENSION} Aspect=Imp,Perf,Prog Mood=Imp,Ind,Opt,Sub Person=1,2,3 Polite=Form,Infm "
    "Tense=Fut,Past,Pres VerbForm=Conv,Fin,Inf,Part Voice=Act,Pass"
)
_HINDI_PRONOUN = "Polite=Form PronType=Dem,Ind,Int,Prs,Rel,Tot"
_ENGLISH_VERB = "Mood=Imp,Ind,Sub Number=Plur,Sing Person=1,2,3 Tense=Past,Pres VerbForm=Fin,Ger,Inf,Part"
_TABLE = {
    HINDI.tag: {
        "ADJ": f"{_DECLENSION} NumType=Ord",
        "ADP": f"{_DECLENSION} AdpType=Post Case=Abl,Dat,Erg,Gen,Ins,Loc Person=3 Polite=Form",
        "ADV": f"{_DECLENSION} AdpType=Post AdvType=Deg Person=3",
        "AUX": _HINDI_VERB,
        "DET": f"{_DECLENSION} {_HINDI_PRONOUN} Definite=Def,Ind Person=1,3",
        "NOUN": f"{_DECLENSION} Person=3",
        "NUM": "Case=Acc,Nom NumType=Card Number=Plur",
        "PART": f"{_DECLENSION} Polarity=Neg PronType=Neg",
        "PRON": f"{_DECLENSION} {_HINDI_PRONOUN} Case=Dat,Erg,Gen,Ine,Ins Person=1,2,3 Poss=Yes",
        "PROPN": f"{_DECLENSION} Person=3",
        "VERB": _HINDI_VERB,
    },
    ENGLISH.tag: {
        "ADJ": "Degree=Cmp,Pos,Sup NumType=Frac,Ord",
        "ADV": "Degree=Cmp,Pos,Sup NumType=Frac,Mult,Ord Polarity=Neg PronType=Dem,Ind,Int,Neg,Rel,Tot",
        "AUX": _ENGLISH_VERB,
        "CCONJ": "Polarity=Neg",
        "DET": "Definite=Def,Ind Number=Plur,Sing PronType=Art,Dem,Ind,Int,Neg,Rcp,Rel,Tot",
        "INTJ": "Polarity=Neg,Pos",
        "NOUN": "Number=Plur,Ptan,Sing",
        "NUM": "NumForm=Combi,Digit,Roman,Word NumType=Card,Frac",
        "PART": "Polarity=Neg",
        "PRON": "Case=Acc,Gen,Nom Gender=Fem,Masc,Neut Number=Plur,Sing Person=1,2,3 Poss=Yes Reflex=Yes "
        "PronType=Dem,Emp,Ind,Int,Neg,Prs,Rcp,Rel,Tot",
        "PROPN": "Number=Plur,Ptan,Sing",
        "SYM": "Number=Plur,Sing",
        "VERB": f"{_ENGLISH_VERB} Voice=Pass",
    },
}


def _pairs(features: list[str]) -> frozenset[tuple[str, str]]:
    split = (feature.partition("=") for feature in features)
    return frozenset((name, value) for name, _, values in split for value in values.split(","))


PERMITTED = {
    language: {upos: _pairs(features.split()) for upos, features in by_upos.items()}
    for language, by_upos in _TABLE.items()
}


@lru_cache(maxsize=1 << 14)
def permitted(feats: str, upos: str | None, lang: str | None) -> str:
    """The features that this word may have, in CoNLL-U's order.

    A name, an acronym, a number or a mixed word is in neither language, and follows `inflected_as`.
    """
    if lang == OTHER:
        return ""
    language = lang if lang in PERMITTED else inflected_as(feats, upos)
    values: dict[str, list[str]] = {}
    for name, value in sorted(_kept(feats, upos, language)):
        values.setdefault(name, []).append(value)
    return "|".join(f"{name}={','.join(values[name])}" for name in sorted(values, key=str.lower))


@lru_cache(maxsize=1 << 12)
def inflected_as(feats: str, upos: str | None) -> str:
    """The language that has most of these features, and English if both have.

    UD's validator permits no feature to a code-switched word that has no `Lang=`, so this is its value.
    """
    return max((ENGLISH.tag, HINDI.tag), key=lambda language: len(_kept(feats, upos, language)))


def _kept(feats: str, upos: str | None, language: str) -> frozenset[tuple[str, str]]:
    return _pairs(feats.split("|")) & PERMITTED[language].get(upos or "", frozenset())
