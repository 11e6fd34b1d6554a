"""Making a whole sentence of one that was split or joined by hand, or that gained or lost words.

A word keeps the ID that it had before the edit, and heads still name those IDs. So an arc survives where
both of its ends do, and is left blank, to be predicted again, where one has gone.
"""

import re
from collections import Counter
from itertools import pairwise

from khichdi.formats.conllu.layout import BLANK, DEPREL, DEPS, EMPTY_NODE, HEAD, ID, MISC, RANGE, Row

# More than this in one piece is a file that has lost its blank lines.
MAX_EDITED_WORDS = 1_000

_INSIDE_ENTITY = re.compile(r"(?<![^|])NER=I-([^|]*)")
_ROOT = "0"


def is_word(row: Row) -> bool:
    return (row[ID].isdecimal() and len(row[ID]) < 10) or row[ID] == BLANK


def mend(rows: list[Row], texts: list[int]) -> list[Row]:
    """Renumber the rows in place, and return those that still have a meaning.

    `texts` are the indices of the rows that follow a `# text` comment.
    """
    mended: list[Row] = []
    count = 0
    for part in _former_sentences(rows, texts):
        mended += _renumber(part, count)
        count += sum(map(is_word, part))
    words = list(filter(is_word, mended))
    roots = [row for row in words if row[HEAD] == _ROOT]
    if len(roots) > 1:
        for row in roots:
            row[HEAD] = row[DEPREL] = BLANK
    return mended


def _former_sentences(rows: list[Row], texts: list[int]) -> list[list[Row]]:
    """Cut where a comment shows that a sentence started, and where the IDs start again."""
    numbered = [(index, int(row[ID])) for index, row in enumerate(rows) if row[ID].isdecimal()]
    ids = [number for _, number in numbered]
    if texts == [0] and sorted(ids) == list(range(1, len(ids) + 1)):  # the words were only moved
        return [rows]
    cuts = {0, *texts}
    for ((previous, before), (index, number)), after in zip(pairwise(numbered), [*ids[2:], 0], strict=False):
        # In 1 2 1 3 the second 1 is a new word, and in 1 1 2 the first is, unless it was a sentence.
        starts_again = rows[previous][HEAD] == _ROOT if before == 1 else before > 0 and after != before + 1
        if number == 1 and starts_again:
            cuts.add(index - bool(RANGE.fullmatch(rows[index - 1][ID])))
    return [rows[start:end] for start, end in pairwise([*sorted(cuts), len(rows)])]


def _renumber(rows: list[Row], count: int) -> list[Row]:
    """Number one former sentence's words from `count` + 1."""
    words = list(filter(is_word, rows))
    old_ids = [row[ID] for row in words]
    _reopen_entities(words)
    empty_nodes = 0
    claims: dict[str, list[tuple[str, bool]]] = {}
    for row in rows:
        old = row[ID]
        if is_word(row):
            count, empty_nodes = count + 1, 0
            row[ID] = str(count)
        elif EMPTY_NODE.fullmatch(old):
            empty_nodes += 1
            row[ID] = f"{count}.{empty_nodes}"
        claims.setdefault(old, []).append((row[ID], row[HEAD] != BLANK))
    new_ids = {old: new for old, claimants in claims.items() if (new := _owner(claimants))}
    new_ids |= {_ROOT: _ROOT, BLANK: BLANK}
    for row in rows:
        _repoint(row, new_ids)
    present = Counter(old_ids)
    return [row for row in rows if not RANGE.fullmatch(row[ID]) or _move_range(row, new_ids, present)]


def _owner(claimants: list[tuple[str, bool]]) -> str | None:
    """Of words that share an ID, the one that had it before is the one that has a head."""
    owners = [new for new, has_head in claimants if has_head or len(claimants) == 1]
    return owners[0] if len(owners) == 1 else None


def _repoint(row: Row, new_ids: dict[str, str]) -> None:
    if row[HEAD] in new_ids:
        row[HEAD] = new_ids[row[HEAD]]
    elif row[HEAD].isdecimal():
        row[HEAD] = row[DEPREL] = BLANK
    if ":" in row[DEPS]:
        arcs = (arc.partition(":") for arc in row[DEPS].split("|"))
        row[DEPS] = "|".join(f"{new_ids[head]}:{name}" for head, _, name in arcs if head in new_ids) or BLANK


def _move_range(row: Row, new_ids: dict[str, str], present: Counter[str]) -> bool:
    """Renumber a multiword token, if all of its words are still there, and side by side."""
    first, last = row[ID].split("-")
    if not (present[first] and present[last] and first in new_ids and last in new_ids):
        return False
    row[ID] = f"{new_ids[first]}-{new_ids[last]}"
    return int(new_ids[last]) - int(new_ids[first]) == int(last) - int(first)


def _reopen_entities(words: list[Row]) -> None:
    """An entity that lost its first word starts at its second."""
    for index, row in enumerate(words):
        if inside := _INSIDE_ENTITY.search(row[MISC]):
            before = words[index - 1] if index else None
            label = re.compile(rf"NER=[BI]-{re.escape(inside[1])}(?![^|])")
            if before is None or (before[HEAD] != BLANK and not label.search(before[MISC])):
                row[MISC] = row[MISC].replace(inside[0], f"NER=B-{inside[1]}")
