"""The plain words for each output and each of its values. The trees and their key both use these."""

from functools import lru_cache

from khichdi.fields import OUTSIDE, Field

TITLES: dict[Field, str] = {
    "lang": "Language",
    "norm": "Standard spelling",
    "upos": "Part of speech",
    "head": "Depends on",
    "deprel": "Relation",
    "lemma": "Lemma",
    "feats": "Features",
    "entity": "Entity",
}
LANGUAGES = {
    "hi": "Hindi",
    "en": "English",
    "hi-en": "Hindi and English",
    "mixed": "mixed",
    "other": "other language",
    "ne": "name",
    "acro": "acronym",
    "univ": "neutral",
}
LANGUAGE_NOTES = {
    "hi": "a Hindi word, in either script",
    "en": "an English word",
    "mixed": "both in one word, as in teacheron",
    "other": "neither Hindi nor English",
    "ne": "of a person, place, brand or the like",
    "acro": "initials, as in OTP",
    "univ": "punctuation, a number, an emoji, a link or the like",
}
ENTITIES = {"PER": "person", "LOC": "place", "ORG": "organisation", "MISC": "other name"}
PARTS_OF_SPEECH = {
    "ADJ": "adjective",
    "ADP": "preposition or postposition",
    "ADV": "adverb",
    "AUX": "helping verb",
    "CCONJ": "joining word, such as aur",
    "DET": "determiner, such as the",
    "INTJ": "interjection",
    "NOUN": "noun",
    "NUM": "number",
    "PART": "particle, such as bhi",
    "PRON": "pronoun",
    "PROPN": "proper noun",
    "PUNCT": "punctuation",
    "SCONJ": "word that opens a clause, such as ki",
    "SYM": "symbol or emoji",
    "VERB": "verb",
    "X": "none of the usual kinds",
}
RELATIONS = {
    "acl": "clause that describes a noun",
    "acl:relcl": "relative clause",
    "advcl": "clause that says when, why or how",
    "advmod": "adverb that modifies a word",
    "amod": "adjective that describes a noun",
    "appos": "another name for the same thing",
    "aux": "helping verb",
    "case": "preposition or postposition",
    "cc": "joining word",
    "ccomp": "clause that is said or thought",
    "clf": "counting word",
    "compound": "part of a compound",
    "conj": "item joined to an earlier one",
    "cop": "linking verb, such as hai",
    "csubj": "clause that is the subject",
    "dep": "unspecified link",
    "det": "determiner",
    "discourse": "filler, interjection or emoji",
    "dislocated": "phrase set apart from its clause",
    "expl": "dummy subject",
    "fixed": "part of a fixed phrase",
    "flat": "part of a name",
    "goeswith": "rest of a word typed in two",
    "iobj": "indirect object",
    "list": "item in a list",
    "mark": "word that marks a clause",
    "nmod": "noun that modifies a word",
    "nsubj": "subject",
    "nummod": "number that counts a noun",
    "obj": "object",
    "obl": "noun that says where, when or how",
    "orphan": "word whose verb is left out",
    "parataxis": "clause set beside another",
    "punct": "punctuation",
    "reparandum": "slip that is then corrected",
    "root": "main word of the sentence",
    "vocative": "person addressed",
    "xcomp": "complement that shares its subject",
}
FEATURES = {
    "Aspect=Imp": "imperfective",
    "Aspect=Perf": "perfective",
    "Case=Acc": "accusative or oblique",
    "Case=Dat": "dative",
    "Case=Erg": "ergative",
    "Case=Gen": "genitive",
    "Case=Nom": "nominative",
    "Degree=Cmp": "comparative",
    "Degree=Sup": "superlative",
    "Gender=Fem": "feminine",
    "Gender=Masc": "masculine",
    "Gender=Neut": "neuter",
    "Mood=Imp": "imperative",
    "Mood=Ind": "indicative",
    "Mood=Sub": "subjunctive",
    "Number=Plur": "plural",
    "Number=Sing": "singular",
    "Person=1": "first person",
    "Person=2": "second person",
    "Person=3": "third person",
    "Polarity=Neg": "negative",
    "Polite=Form": "polite",
    "Poss=Yes": "possessive",
    "PronType=Dem": "demonstrative",
    "PronType=Int": "question word",
    "PronType=Prs": "personal",
    "Tense=Fut": "future",
    "Tense=Past": "past",
    "Tense=Pres": "present",
    "VerbForm=Fin": "finite",
    "VerbForm=Inf": "infinitive",
    "VerbForm=Part": "participle",
    "Voice=Act": "active",
    "Voice=Pass": "passive",
}


def language_name(tag: str) -> str:
    return LANGUAGES.get(tag, tag)


def entity_name(tag: str) -> str:
    """Of a label, or of a token's B- or I- tag."""
    label = tag.removeprefix("B-").removeprefix("I-")
    return ENTITIES.get(label, label)


@lru_cache(maxsize=2048)
def in_words(field: Field, tag: str) -> str:
    """A tag as a reader is told it. One that is not listed, as a user's own may be, stands for itself."""
    if field == "lang":
        return language_name(tag)
    if field == "entity":
        return "none" if tag == OUTSIDE else entity_name(tag)
    if field == "feats":
        return ", ".join(FEATURES.get(feature, feature) for feature in tag.split("|")) or "none"
    meanings = RELATIONS if field == "deprel" else PARTS_OF_SPEECH
    meaning = meanings.get(tag) or meanings.get(tag.partition(":")[0])
    return f"{meaning} ({tag})" if meaning else tag
