"""Where a corpus passes from one language to the other: between neighbours, and along arcs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from khichdi.doc import Token

EXAMPLES = 3
_LONGEST_EXAMPLE = 40

# A relation, or None for neighbours; then the languages of the head or first word, and of the other.
Kind = tuple[str | None, str | None, str | None]


@dataclass(slots=True)
class Crossings:
    """Counts of pairs of words, with the first few different pairs of each kind that cross."""

    _counts: Counter[Kind] = field(default_factory=Counter)
    _examples: dict[Kind, dict[tuple[str, str], int]] = field(default_factory=dict)

    def add(self, post: int, words: Sequence[Token], sentences: Iterable[dict[int, Token]]) -> None:
        """`words` are the post's words of the two languages, and `sentences` has them by their IDs."""
        pairs: list[tuple[str | None, Token, Token]] = [(None, *pair) for pair in pairwise(words)]
        for sentence in sentences:
            pairs += [
                (w.deprel, sentence[w.head], w) for w in sentence.values() if w.deprel and w.head in sentence
            ]
        kinds = [(relation, first.lang, second.lang) for relation, first, second in pairs]
        self._counts.update(kinds)
        for kind, (_, first, second) in zip(kinds, pairs, strict=True):
            if first.lang != second.lang:
                examples = self._examples.setdefault(kind, {})
                if len(examples) < EXAMPLES and max(len(first.form), len(second.form)) <= _LONGEST_EXAMPLE:
                    examples.setdefault((first.form, second.form), post)

    def switches(self, languages: tuple[str, str]) -> list[dict[str, Any]]:
        rows = []
        for source, target in (languages, languages[::-1]):
            switches = self._counts[None, source, target]
            words = switches + self._counts[None, source, source]
            rows.append(
                {"from": source, "to": target, "switches": switches, "words": words}
                | {"rate": switches / words if words else None}
                | {"examples": self._listed((None, source, target), "before", "after")}
            )
        return rows

    def arcs(self, languages: tuple[str, str]) -> dict[str, dict[str, Any]]:
        """The relations that cross most often come first."""
        totals: Counter[str] = Counter()
        for (relation, _, _), count in self._counts.items():
            if relation:
                totals[relation] += count
        rows = {relation: self._relation(relation, total, languages) for relation, total in totals.items()}
        return dict(sorted(rows.items(), key=lambda item: (-item[1]["across"], item[0])))

    def _relation(self, relation: str, total: int, languages: tuple[str, str]) -> dict[str, Any]:
        by_head = {}
        for head, other in (languages, languages[::-1]):
            across = self._counts[relation, head, other]
            by_head[head] = {
                "across": across,
                "arcs": across + self._counts[relation, head, head],
                "examples": self._listed((relation, head, other), "head", "dependent"),
            }
        across = sum(self._counts[relation, *pair] for pair in (languages, languages[::-1]))
        return {"across": across, "arcs": total, "rate": across / total, "by_head": by_head}

    def _listed(self, kind: Kind, first_name: str, second_name: str) -> list[dict[str, Any]]:
        examples = self._examples.get(kind, {}).items()
        return [{first_name: first, second_name: second, "post": post} for (first, second), post in examples]
