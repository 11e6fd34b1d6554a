"""Checking partial trees, and making one tree of a sentence that was parsed in pieces.

Heads count from 1, 0 is the root, and None is a head that is not known.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from khichdi.errors import InputError
from khichdi.stage import MAX_SENTENCE_TOKENS


def cycles(heads: Sequence[int | None]) -> Iterator[list[int]]:
    """The ids of the tokens on each cycle."""
    visited = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        path = []
        node: int | None = start
        while node and not visited[node]:
            visited[node] = start
            path.append(node)
            node = heads[node - 1]
        if node and visited[node] == start:
            yield path[path.index(node) :]


def check_partial_tree(heads: Sequence[int | None], deprels: Sequence[str | None]) -> None:
    """Refuse given heads and relations that no single-root tree has."""
    roots = []
    for number, (head, deprel) in enumerate(zip(heads, deprels, strict=True), 1):
        if head is not None and not 0 <= head <= len(heads):
            raise InputError(f"token {number} has head {head}, outside its sentence of {len(heads)}")
        if head is not None and deprel is not None and (head == 0) != (deprel == "root"):
            raise InputError(f"token {number} has head {head} and relation {deprel}; root goes with head 0")
        if head == 0 or deprel == "root":
            roots.append(number)
    if len(roots) > 1:
        raise InputError(f"tokens {roots[0]} and {roots[1]} are both roots")
    for cycle in cycles(heads):
        raise InputError(f"the heads form a cycle through token {cycle[0]}")
    if heads and not roots and None not in deprels:
        raise InputError("every token has a relation, and none is root")


def piece_ends(forms: Sequence[str], start: int, end: int) -> Iterator[int]:
    """Where to cut the sentence `forms[start:end]`: into even pieces, after punctuation where possible."""
    while end - start > MAX_SENTENCE_TOKENS:
        latest = start + min(MAX_SENTENCE_TOKENS, (end - start) * 2 // 3)
        places = range(latest, (start + latest) // 2, -1)
        start = next((i for i in places if forms[i - 1][0] in ".?!।…,;:"), latest)
        yield start
    if end > start:
        yield end


def join_pieces(
    heads: list[int],
    deprels: list[Any],
    given_heads: Sequence[int | None],
    given_deprels: Sequence[str | None],
) -> list[int]:
    """Turn a forest into one tree that has the given arcs. Returns the indices of the tokens re-attached."""
    for i, head in enumerate(given_heads):
        if head is not None:
            heads[i] = head

    def free(ids: Sequence[int]) -> int:
        return next(number - 1 for number in ids if given_heads[number - 1] is None)

    loose = [i for i, head in enumerate(heads) if head == 0] + [free(cycle) for cycle in cycles(heads)]
    if 0 in given_heads:
        root = given_heads.index(0)
    else:
        candidates = (*loose, *range(len(heads)))
        root = next((i for i in candidates if given_heads[i] is None and not given_deprels[i]), loose[0])
    for i in loose:
        heads[i] = root + 1
    heads[root] = 0
    for i, deprel in enumerate(deprels):
        deprels[i] = given_deprels[i] or ("parataxis" if deprel == "root" else deprel)
    deprels[root] = "root"
    return [i for i in loose if i != root]
