"""From the conventions of the training trees to standard UD."""

from khichdi.doc import Token
from khichdi.grammar import rules
from khichdi.grammar.auxiliaries import Role, role_of
from khichdi.grammar.rules import universal

# The labels that the conventions may give, which a model's own may lack.
NEW_TAGS = ("ADV", "SCONJ", "VERB")
NEW_RELATIONS = ("aux", "compound", "discourse", "mark", "nmod", "obl", "punct")
_NOT_AUXILIARIES = {Role.VECTOR: ("VERB", "compound"), Role.MARKER: ("SCONJ", "mark")}
_PAIRS = {
    ("PRON", "advmod"): ("ADV", "advmod"),
    ("NOUN", "advmod"): ("NOUN", "obl"),
    ("SYM", "punct"): ("SYM", "discourse"),
}


def standard(tokens: list[Token]) -> list[Token]:
    """One sentence in our conventions. A value that is None stays so, and decides nothing."""
    tokens = [_relabelled(token) for token in tokens]
    tokens = [token._replace(head=_lifted(token, tokens)) for token in tokens]
    clauses = {t.head for t in tokens if t.deprel and universal(t.deprel) in rules.SIGNS_OF_A_CLAUSE}
    return [token._replace(deprel=_modifier(token, tokens, token.head in clauses)) for token in tokens]


def standard_labels(role: Role, upos: str, deprel: str) -> tuple[str, str]:
    """A word's tag and relation, as far as they follow from the word alone."""
    relation = universal(deprel)
    if role in _NOT_AUXILIARIES:
        new_upos, new_deprel = _NOT_AUXILIARIES[role]
        upos = new_upos if upos == "AUX" else upos
        if relation in ("aux", "cop") and upos in (new_upos, ""):
            return upos, new_deprel
    if role == Role.AUXILIARY and relation == "cop":
        return upos, "aux"
    return _PAIRS.get((upos, deprel), (upos, deprel))


def _relabelled(token: Token) -> Token:
    role = role_of(token.norm or token.form, token.lang)
    upos, deprel = standard_labels(role, token.upos or "", token.deprel or "")
    return token._replace(upos=token.upos and upos, deprel=token.deprel and deprel)


def _head_of(token: Token, tokens: list[Token]) -> Token | None:
    return tokens[token.head - 1] if token.head and 0 < token.head <= len(tokens) else None


def _lifted(token: Token, tokens: list[Token]) -> int | None:
    """The token's nearest ancestor that may govern it: function words are leaves."""
    if token.deprel is None:
        return token.head
    below = token
    for _ in tokens:
        head = _head_of(below, tokens)
        if head is None:
            break
        if rules.may_govern(universal(head.deprel or ""), universal(token.deprel)):
            return below.head
        below = head
    return token.head


def _modifier(token: Token, tokens: list[Token], in_clause: bool) -> str | None:
    head = _head_of(token, tokens)
    if head is None or token.deprel is None:
        return token.deprel
    if token.deprel == "nmod" and head.upos in rules.PREDICATES:
        return "obl"
    of_noun = head.upos in rules.NOUNS and universal(head.deprel or "") in rules.ARGUMENTS and not in_clause
    return "nmod" if of_noun and universal(token.deprel) == "obl" else token.deprel
