"""The forms of Hindi's verbs and nouns, and one key for all the spellings of a form."""

import re

INFINITIVE, NUKTA = "ना", "\u093c"
_NASAL_CLUSTER = re.compile("ङ्|ञ्|ण्(?=[टठडढ])|न्(?=[तथदधसचजटड])|म्(?=[पफबभ])")

_AFTER_ANY_STEM = "ता ती ते तीं ना नी ने कर के".split()
_AFTER_CONSONANT = "ा ी े ीं ूँ ें ो ूँगा ूँगी ेगा ेगी ेंगे ेंगी ोगे ोगी िए िएगा ियो".split()
_AFTER_VOWEL = "या ई ए ईं ऊँ एँ ओ ऊँगा ऊँगी एगा एगी एँगे एँगी ओगे ओगी इए इएगा इयो यो".split()
_AFTER_D_OR_L = "िया ी िए ीं ूँ ें ो ूँगा ूँगी ेगा ेगी ेंगे ेंगी ोगे ोगी ीजिए ीजिएगा ीजे ियो ेना".split()
_VOWELS = "आएओाीूेो"
_SHORTENED = {"ी": "ि", "ू": "ु"}
PERFECTIVE_OF_HONA = "हुआ हुई हुए हुईं हुवा हुवे हुया".split()
_IRREGULAR = {
    "करना": "किया की किए कीं कीजिए कीजिएगा कीजे".split(),
    "जाना": "गया गई गए गईं".split(),
    "होना": [*PERFECTIVE_OF_HONA, *"हों होगा होगी होगे होंगे होंगी होवे".split()],
    "देना": ["द" + ending for ending in _AFTER_D_OR_L],
    "लेना": ["ल" + ending for ending in _AFTER_D_OR_L],
    "पीना": "पीं पीजिए पीजिएगा".split(),
    "छूना": ["छुआ"],
}
# These have no infinitive.
DEFECTIVE = {
    "है": "है हैं हूँ".split(),
    "था": "था थी थे थीं".split(),
    "चाहिए": "चाहिए चाहिएँ".split(),
}
WALA = "वाला वाली वाले".split()


def spelling_key(word: str) -> str:
    """The same for पड़ा and पडा, हूँ and हूं, गए and गये. It is not a spelling to show."""
    if word.isascii():
        return word.lower()
    if "्" in word:
        word = _NASAL_CLUSTER.sub("ं", word)
    word = word.replace(NUKTA, "").replace("ँ", "ं").replace("ये", "ए").replace("यी", "ई")
    return word.replace("’", "'").lower()


def verb_forms(infinitive: str) -> list[str]:
    """The one-word forms of a verb: करना has कर, करता, किया, करूँगी, करियो and so on."""
    if infinitive in DEFECTIVE:
        return DEFECTIVE[infinitive]
    stem = infinitive.removesuffix(INFINITIVE)
    forms = [stem, *(stem + ending for ending in _AFTER_ANY_STEM)]
    forms += [stem + ending for ending in (_AFTER_VOWEL if stem[-1] in _VOWELS else _AFTER_CONSONANT)]
    if stem[-1] in _SHORTENED:
        forms += [stem[:-1] + _SHORTENED[stem[-1]] + ending for ending in _AFTER_VOWEL]
    return forms + _IRREGULAR.get(infinitive, [])


def noun_forms(noun: str) -> list[str]:
    """The plural and oblique forms that a noun may have. Its gender, which is not known, rules some out."""
    stem, last = noun[:-1], noun[-1]
    if last == "ा":
        return [stem + "े", stem + "ों", noun + "एँ", noun + "ओं"]
    if last in "ीि":
        return [stem + "ियाँ", stem + "ियों"]
    if last == "ई":
        return [stem + "इयाँ", stem + "इयों"]
    if last in "ूु":
        return [stem + "ुएँ", stem + "ुओं"]
    if "क" <= last <= "ह" or last == NUKTA:
        return [noun + "ें", noun + "ों"]
    return []
