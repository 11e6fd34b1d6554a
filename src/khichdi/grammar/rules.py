"""What UD asks of a tree (universaldependencies.org/guidelines.html), as its validator reads it at level 3.

A relation here is a universal one, with no subtype. Where we ask for more than the validator, docs/grammar.md
says so.
"""

from khichdi.grammar.auxiliaries import Role

ROOT, PUNCT = "root", "punct"
UPOS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())
SUBJECTS = ("nsubj", "csubj")
HEAD_FIRST = ("conj", "fixed", "flat", "goeswith", "appos")
# An oblique needs a predicate. A noun in one of these relations is none, unless it has a sign of a clause.
NOUNS = ("NOUN", "PROPN", "PRON")
ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "vocative", "dislocated", "expl", "nmod")
SIGNS_OF_A_CLAUSE = ("cop", *SUBJECTS)
PREDICATES = ("VERB", "AUX", "ADJ", "ADV")

_TAGS_OF_RELATION = {
    relation: frozenset(tags.split())
    for relation, tags in {
        "advmod": "ADJ ADV CCONJ DET PART SYM",
        "aux": "AUX",
        "case": "ADP ADV CCONJ INTJ NOUN PART SCONJ SYM VERB X",
        "cc": "ADP ADV CCONJ PART SCONJ SYM X",
        "cop": "AUX",
        "det": "DET PRON",
        "expl": "DET PART PRON",
        "goeswith": "",
        "mark": "ADP ADV CCONJ PART SCONJ SYM VERB X",
        "nummod": "NOUN NUM SYM",
        PUNCT: "PUNCT",
    }.items()
}
_OF_ANY_WORD = "conj goeswith punct reparandum"
_DEPENDENTS_OF_FUNCTION_WORD = {
    relation: frozenset(dependents.split())
    for relation, dependents in {
        "aux": f"{_OF_ANY_WORD} fixed cc",
        "case": f"{_OF_ANY_WORD} fixed cc advmod",
        "cc": f"{_OF_ANY_WORD} fixed",
        "clf": f"{_OF_ANY_WORD} fixed cc advmod",
        "cop": f"{_OF_ANY_WORD} fixed cc",
        "det": f"{_OF_ANY_WORD} fixed cc advmod case clf compound det discourse flat parataxis",
        "fixed": _OF_ANY_WORD,
        "goeswith": "",
        "mark": f"{_OF_ANY_WORD} fixed cc advmod",
        PUNCT: "",
    }.items()
}
FUNCTION_WORDS = tuple(_DEPENDENTS_OF_FUNCTION_WORD)


def universal(deprel: str) -> str:
    return deprel.partition(":")[0]


def fits(upos: str, relation: str) -> bool:
    """Whether a word with this tag may have this relation. A tag that is not UD's may have any."""
    if upos not in UPOS or relation == ROOT:
        return True
    if relation in _TAGS_OF_RELATION:
        return upos in _TAGS_OF_RELATION[relation]
    return upos != "PUNCT" and (upos, relation) != ("PROPN", "fixed")


def is_listed(role: Role, upos: str, relation: str) -> bool:
    """Whether the word is among its language's auxiliaries and copulas, if it is labelled as one."""
    if relation == "cop":
        return role in (Role.UNKNOWN, Role.COPULA)
    return upos != "AUX" or role in (Role.UNKNOWN, Role.COPULA, Role.AUXILIARY)


def may_govern(relation: str, dependent: str) -> bool:
    """Whether a word in the first relation may have a dependent in the second."""
    allowed = _DEPENDENTS_OF_FUNCTION_WORD.get(relation)
    return allowed is None or dependent in allowed
