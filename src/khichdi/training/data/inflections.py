"""Forms that treebanks of news and blogs lack, with their lemmas: from paradigms and lists of words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from khichdi.grammar.paradigms import DEFECTIVE, INFINITIVE, noun_forms, spelling_key, verb_forms

# Of these forms, a list of words must have this many to show that a stem is a verb's.
_SIGNS_OF_A_VERB, _ENOUGH_SIGNS = ("ना", "ने", "ता", "ती", "ते", "कर", "ेगा", "एगा", "ेंगे", "एंगे"), 3
# A supposed lemma that is this much rarer than its form is a misspelling, or another word.
_RAREST_LEMMA = 0.05
_VOWELS = "aeiou"

_POSTPOSITIONS = "को से में पर पे का की के ने".split()
# A pronoun's stems before a postposition, and its other forms.
_PRONOUNS = {
    "मैं": ("मुझ मेरे", "मैंने मुझे मुझी मेरा मेरी मेको"),
    "तू": ("तुझ तेरे", "तूने तुझे तुझी तेरा तेरी"),
    "तुम": ("तुम", "तुम्हें तुम्हे तुम्हीं तुम्ही तुम्हारा तुम्हारी तुम्हारे"),
    "हम": ("हम", "हमें हमीं हमारा हमारी हमारे"),
    "आप": ("आप", ""),
    "यह": ("इस इन इसी", "ये यही इसे इन्हें इन्हीं इन्होंने"),
    "वह": ("उस उन उसी", "वो वे वही उसे उन्हें उन्हीं उन्होंने"),
    "जो": ("जिस जिन", "जिसे जिन्हें जिन्होंने"),
    "कौन": ("किस किन", "किसे किन्हें किन्होंने"),
    "कोई": ("किसी", "किन्हीं"),
    "सब": ("सब", "सभी"),
    "अपना": ("", "अपनी अपने अपनों"),
}
_PRONOMINAL_ADJECTIVES = "ऐसा वैसा जैसा कैसा इतना उतना जितना कितना कौनसा".split()
# These only look like plurals.
_INVARIABLE_NOUNS = "परसों तरसों नरसों सरसों".split()
_IRREGULAR_VERBS = """arise arose arisen, awake awoke awoken, beat beaten, become became, begin began begun,
bend bent, bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
build built, burn burnt, buy bought, catch caught, choose chose chosen, cling clung, come came, creep crept,
deal dealt, die dying, dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, flee fled, fling flung, fly flew flown,
forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen,
give gave given, grow grew grown, hang hung, hide hid hidden, hold held, kneel knelt, lay laid, lead led,
leap leapt, lend lent, lie lying lain, light lit, mislead misled, mistake mistook mistaken,
misunderstand misunderstood, overcome overcame, overtake overtook overtaken, pay paid, rebuild rebuilt,
repay repaid, resend resent, rewrite rewrote rewritten, ride rode ridden, ring rang rung, rise rose risen,
seek sought, sell sold, shake shook shaken, shine shone, shoot shot, shrink shrank shrunk, sing sang sung,
sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, smell smelt, speak spoke spoken,
speed sped, spell spelt, spill spilt, spin spun, spit spat, spoil spoilt, spring sprang sprung,
steal stole stolen, stick stuck, sting stung, stink stank stunk, strike struck, strive strove striven,
swear swore sworn, sweep swept, swim swam swum, swing swung, teach taught, tear tore torn, throw threw thrown,
tie tying, undergo underwent undergone, undo undid undone, uphold upheld, wake woke woken, wear wore worn,
weave wove woven, weep wept, win won, withdraw withdrew withdrawn, withhold withheld, write wrote written"""
_IRREGULAR_NOUNS = """calf calves, child children, crisis crises, elf elves, foot feet, goose geese,
half halves, knife knives, leaf leaves, life lives, loaf loaves, mango mangoes, mosquito mosquitoes,
mouse mice, ox oxen, potato potatoes, scarf scarves, shelf shelves, thief thieves, tomato tomatoes,
tooth teeth, wife wives, wolf wolves"""


class Inflection(NamedTuple):
    form: str
    upos: str
    lemma: str


def hindi_pronouns() -> Iterator[Inflection]:
    for lemma, (stems, others) in _PRONOUNS.items():
        joined = [stem + postposition for stem in stems.split() for postposition in ("", *_POSTPOSITIONS)]
        yield from (Inflection(form, "PRON", lemma) for form in (lemma, *joined, *others.split()))
    for lemma in _PRONOMINAL_ADJECTIVES:
        yield from (Inflection(form, "DET", lemma) for form in (lemma, *_adjective_forms(lemma)))


def hindi_invariables() -> list[Inflection]:
    return [Inflection(noun, "NOUN", noun) for noun in _INVARIABLE_NOUNS]


def hindi_inflections(counts: Mapping[str, int], verbs: Iterable[str]) -> Iterator[Inflection]:
    """Every form of these verbs and of those that `counts` shows, and its nouns' and adjectives' forms.

    `counts` is of spelling keys, and so are the results. Of lemmas that share a form, the commoner is first.
    """
    stems = {
        word.removesuffix(sign) for word in counts for sign in _SIGNS_OF_A_VERB[:3] if word.endswith(sign)
    }
    shown = (s for s in stems if s and sum(s + sign in counts for sign in _SIGNS_OF_A_VERB) >= _ENOUGH_SIGNS)
    infinitives = {*map(spelling_key, verbs), *(stem + INFINITIVE for stem in shown)} - {INFINITIVE}
    uses = {verb: _uses_as_a_verb(verb, counts) for verb in infinitives}
    for verb in [*DEFECTIVE, *sorted(infinitives, key=lambda verb: (-uses[verb], verb))]:
        yield from (Inflection(spelling_key(form), "VERB", verb) for form in verb_forms(verb))
    yield from _attested(counts, "NOUN", noun_forms, 1)
    yield from _attested(counts, "ADJ", _adjective_forms, 2)


def english_irregulars() -> Iterator[Inflection]:
    for upos, paradigms in (("VERB", _IRREGULAR_VERBS), ("NOUN", _IRREGULAR_NOUNS)):
        for forms in map(str.split, paradigms.split(",")):
            yield from (Inflection(form, upos, forms[0]) for form in forms)


def english_inflections(counts: Mapping[str, int]) -> Iterator[Inflection]:
    yield from _attested(counts, "NOUN", lambda noun: [_with_s(noun)], 1)
    yield from _attested(counts, "VERB", lambda verb: _with_ending(verb, "ed") + _with_ending(verb, "ing"), 1)
    yield from _attested(counts, "ADJ", lambda word: _with_ending(word, "er") + _with_ending(word, "est"), 2)


def keyed(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for word, count in counts:
        totals[spelling_key(word)] += count
    return totals


def _uses_as_a_verb(infinitive: str, counts: Mapping[str, int]) -> int:
    stem = infinitive.removesuffix(INFINITIVE)
    return sum(counts.get(stem + sign, 0) for sign in _SIGNS_OF_A_VERB)


def _attested(
    counts: Mapping[str, int], upos: str, forms_of: Callable[[str], list[str]], needed: int
) -> Iterator[Inflection]:
    """Each word that has `needed` of its forms in `counts`, commonest first. A form has one lemma."""
    claimed: set[str] = set()
    for lemma in sorted(counts, key=lambda word: (-counts[word], word)):
        keys = dict.fromkeys(map(spelling_key, forms_of(lemma))) if len(lemma) > 2 else ()
        forms = [key for key in keys if key in counts and key not in claimed]
        forms = [form for form in forms if counts[lemma] >= _RAREST_LEMMA * counts[form]]
        if len(forms) >= needed and lemma not in claimed:
            claimed.update(forms)
            yield from (Inflection(form, upos, lemma) for form in (lemma, *forms))


def _adjective_forms(adjective: str) -> list[str]:
    return [adjective[:-1] + "ी", adjective[:-1] + "े"] if adjective.endswith("ा") else []


def _with_s(word: str) -> str:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if word[-1] == "y" and word[-2] not in _VOWELS else word + "s"


def _with_ending(word: str, ending: str) -> list[str]:
    """How a word may be spelled with an ending that starts with a vowel."""
    if word.endswith("e") and (ending != "ing" or not word.endswith("ee")):
        return [word[:-1] + ending]
    if word[-1] == "y" and word[-2] not in _VOWELS and ending != "ing":
        return [word[:-1] + "i" + ending]
    if word[-1] not in _VOWELS + "wxy" and word[-2] in _VOWELS and word[-3] not in _VOWELS:
        doubled = word + word[-1] + ending
        one_syllable = not set(word[:-2]) & set(_VOWELS)
        return [doubled] if one_syllable else [doubled, word + ending]
    return [word + ending]
