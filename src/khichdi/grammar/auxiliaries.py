"""The words that UD lets be auxiliaries and copulas, with the lemmas that its validator lists for them."""

from enum import IntEnum
from functools import lru_cache

from khichdi.grammar.paradigms import DEFECTIVE, PERFECTIVE_OF_HONA, WALA, spelling_key, verb_forms
from khichdi.languages import ENGLISH, HINDI, TAGS
from khichdi.text.scripts import has_devanagari


class Role(IntEnum):
    """What a word is when a treebank calls it an auxiliary."""

    UNKNOWN = 0  # it has no norm, or is in a language that we have no list for
    COPULA = 1
    AUXILIARY = 2
    VECTOR = 3  # the second verb of कर दिया: any Hindi word that is not listed
    MARKER = 4  # the वाला of जाने वाला
    NONE = 5


_COPULAS = ("है", "था", "be")
_HINDI = {
    **{verb: verb_forms(verb) for verb in "जाना पड़ना पाना रहना सकना".split()},
    "करना": [*verb_forms("करना"), "के"],  # जा के is जा कर
    # The validator's copulas are है and था, so the forms of होना that can be one belong to है.
    "होना": PERFECTIVE_OF_HONA,
    **DEFECTIVE,
    "है": [*DEFECTIVE["है"], *(form for form in verb_forms("होना") if form not in PERFECTIVE_OF_HONA)],
}
_ENGLISH = {
    "be": "be am is are was were been being 'm 's 're m s r re ai ain't aint im its",
    "have": "have has had having 've ve v",
    "do": "do does did doing done",
    "get": "get gets got gotten getting",
    "will": "will 'll ll wo won't wont",
    "would": "would 'd d",
    "can": "can ca can't cant cannot",
    "shall": "shall sha shan't",
    "need": "need needs",
    **{modal: modal for modal in "could dare may might must ought should".split()},
}
_NEGATIONS = ("n't", "nt")
_LEMMAS = {
    HINDI.tag: {spelling_key(form): lemma for lemma, forms in _HINDI.items() for form in forms},
    ENGLISH.tag: {form: lemma for lemma, forms in _ENGLISH.items() for form in forms.split()},
}


def auxiliary_lemma(norm: str, lang: str | None) -> str | None:
    """The lemma of the first auxiliary in a norm, which may hold several words (जा रहा, don't, I'm)."""
    lemmas = _LEMMAS.get(lang or "", {})
    for word in spelling_key(norm).split():
        before, apostrophe, clitic = word.partition("'")
        for part in (word, *map(word.removesuffix, _NEGATIONS), before, apostrophe + clitic):
            if part in lemmas:
                return lemmas[part]
    return None


@lru_cache(maxsize=1 << 14)
def role_of(norm: str | None, lang: str | None) -> Role:
    if norm is None:
        return Role.UNKNOWN
    if lang is None and has_devanagari(norm):
        lang = HINDI.tag
    if lang not in TAGS or (lang == HINDI.tag and not has_devanagari(norm)):
        return Role.UNKNOWN
    if lemma := auxiliary_lemma(norm, lang):
        return Role.COPULA if lemma in _COPULAS else Role.AUXILIARY
    if lang == HINDI.tag:
        return Role.MARKER if norm in WALA else Role.VECTOR
    return Role.NONE
