"""Scoring predicted Docs against gold Docs.

    scores = score(gold, nlp.annotate(gold))
    scores["las"], scores.interval("las")

Every score is an F1 in percent, as in UD's scorer; where the tokens are the gold ones, that is accuracy.

| name | measures |
|---|---|
| tokens, sentences | segmentation |
| lang, lang:TAG | language tags, overall and for each tag |
| norm:LANG, norm:en-noisy | exact match after NFC, over gold tokens of that language, or those that change |
| upos, uas, las | las counts relation subtypes |
| las-ud, deprel:RELATION | UD's official LAS, which ignores subtypes; LAS for each relation |
| switch:lang, switch:upos, switch:uas, switch:las | over the first word after each change of language |
| mixed-arc:uas, mixed-arc:las | over words whose gold head is in the other language |

A score is left out if either side has no values for it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.doc import Confidence, Doc
from khichdi.languages import PAIR
from khichdi.metrics.alignment import ROOT, Analysis, align
from khichdi.metrics.mixing import switch_points
from khichdi.metrics.significance import Counts, Difference, f1, intervals, paired_test
from khichdi.text.scripts import nfc

_CALIBRATION_BINS = 10

Mask = NDArray[np.bool_]


class Scores(Mapping[str, float]):
    """Scores by name. `counts[name]` has a row for each gold sentence: correct, gold and predicted items."""

    def __init__(self, gold: Analysis, system: Analysis) -> None:
        self.counts: dict[str, Counts] = {}
        self._gold, self._system = gold, system
        pairs = np.array(align(gold, system), dtype=np.intp).reshape(-1, 2)
        # The system token that matches each gold token, or -1.
        self._partner = np.full(len(gold.tokens), -1)
        self._partner[pairs[:, 0]] = pairs[:, 1]
        self._aligned: Mask = self._partner >= 0
        starts = [gold.offsets[start] for start, _ in gold.sentences]
        self._gold_unit = np.searchsorted(starts, gold.offsets[:-1], "right") - 1
        self._system_unit = np.searchsorted(starts, system.offsets[:-1], "right") - 1
        self._right: dict[str, Mask] = {}
        self._labelled: dict[str, Mask] = {}
        self._intervals: dict[str, tuple[float, float]] = {}
        if gold.tokens:
            self._count_segments()
            self._count_labels()
            self._count_switches()

    def __getitem__(self, name: str) -> float:
        return float(f1(self.counts[name].sum(0)))

    def __iter__(self) -> Iterator[str]:
        return iter(self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"Scores({ {name: round(value, 2) for name, value in self.items()} })"

    def support(self, name: str) -> int:
        """How many gold items the score is over."""
        return int(self.counts[name][:, 1].sum())

    def interval(self, name: str) -> tuple[float, float]:
        """The 95% bootstrap interval, resampling gold sentences."""
        if not self._intervals:
            self._intervals = dict(zip(self.counts, intervals(list(self.counts.values())), strict=True))
        return self._intervals[name]

    def compare(self, other: "Scores", name: str) -> Difference:
        """This system's gain over another that was scored on the same gold."""
        return paired_test(self.counts[name], other.counts[name])

    def calibration_error(self) -> dict[str, float]:
        """Each confidence's expected calibration error, over ten bins of equal width."""
        errors = {}
        for index, field in enumerate(Confidence._fields):
            if field not in self._right:
                continue
            stated = np.array([token.confidence[index] for token in self._system.tokens], dtype=float)
            stated = stated[self._partner]
            chosen = self._aligned & self._labelled[field] & ~np.isnan(stated)
            if chosen.any():
                bins = np.minimum(stated[chosen] * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
                gaps = np.bincount(bins, stated[chosen] - self._right[field][chosen])
                errors[field] = float(np.abs(gaps).sum() / chosen.sum())
        return errors

    def kappa(self) -> dict[str, float]:
        """Cohen's kappa for each kind of label, over the tokens that both sides have and label."""
        kappas = {}
        for field in ("lang", "upos", "deprel"):
            ours, theirs = _column(self._gold, field), _column(self._system, field)[self._partner]
            both = self._aligned & (ours != "") & (theirs != "")
            if total := int(both.sum()):
                first, second = Counter(ours[both]), Counter(theirs[both])
                chance = sum(first[label] * second[label] for label in first) / total**2
                observed = float((ours == theirs)[both].mean())
                kappas[field] = (observed - chance) / (1 - chance) if chance < 1 else 1.0
        return kappas

    def _add(self, name: str, right: Mask, gold: Mask, system: Mask | None = None) -> None:
        """Without `system`, the score is the share of the chosen gold tokens that are right."""
        predicted = self._gold_unit[gold] if system is None else self._system_unit[system]
        units = (self._gold_unit[right & gold], self._gold_unit[gold], predicted)
        if len(units[1]) or len(predicted):
            size = len(self._gold.sentences)
            self.counts[name] = np.stack([np.bincount(unit, minlength=size) for unit in units], axis=1)

    def _add_overall(self, name: str, right: Mask, labelled: Mask) -> Mask:
        """Tokens that the gold leaves blank count on neither side. Returns the system tokens that count."""
        system = np.ones(len(self._system.tokens), dtype=bool)
        system[self._partner[self._aligned & ~labelled]] = False
        self._add(name, right, labelled, system)
        return system

    def _count_segments(self) -> None:
        self._add_overall("tokens", self._aligned, np.ones(len(self._gold.tokens), dtype=bool))
        gold, system = self._gold, self._system
        found = {(system.offsets[start], system.offsets[end]) for start, end in system.sentences}
        right, gold_first, system_first = (np.zeros(len(c.tokens), dtype=bool) for c in (gold, gold, system))
        for start, end in gold.sentences:
            gold_first[start] = True
            right[start] = (gold.offsets[start], gold.offsets[end]) in found
        system_first[[start for start, _ in system.sentences]] = True
        self._add("sentences", right, gold_first, system_first)

    def _match(self, field: str) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Note which tokens have the right value, and return both columns, if both have values."""
        gold, system = _column(self._gold, field), _column(self._system, field)
        if not (any(gold) and any(system)):
            return None
        self._labelled[field] = gold != ""
        self._right[field] = self._aligned & (gold == system[self._partner])
        return gold, system

    def _count_labels(self) -> None:
        right, labelled = self._right, self._labelled
        if columns := self._match("lang"):
            counted = self._add_overall("lang", right["lang"], labelled["lang"])
            self._add_each("lang", right["lang"], columns, counted)
        if columns := self._match("norm"):
            langs = _column(self._gold, "lang")
            for lang in PAIR:
                self._add(f"norm:{lang}", right["norm"], labelled["norm"] & (langs == lang))
            noisy = labelled["norm"] & (columns[0] != _column(self._gold, "form"))
            self._add("norm:en-noisy", right["norm"], noisy & (langs == "en"))
        if self._match("upos"):
            self._add_overall("upos", right["upos"], labelled["upos"])
        if all(any(head is not None for head in side.heads) for side in (self._gold, self._system)):
            self._count_trees()

    def _count_trees(self) -> None:
        partner, theirs = self._partner.tolist(), self._system.heads
        attached = self._right["head"] = np.array(
            [
                head is not None
                and match >= 0
                and (theirs[match] == ROOT if head == ROOT else theirs[match] == partner[head] >= 0)
                for head, match in zip(self._gold.heads, partner, strict=True)
            ]
        )
        labelled = self._labelled["head"] = np.array([head is not None for head in self._gold.heads])
        self._add_overall("uas", attached, labelled)
        if columns := self._match("deprel"):
            self._right["arc"] = attached & self._right["deprel"]
            labelled = self._labelled["arc"] = labelled & self._labelled["deprel"]
            counted = self._add_overall("las", self._right["arc"], labelled)
            gold, system = (np.array([label.partition(":")[0] for label in c], dtype=object) for c in columns)
            self._add_overall("las-ud", attached & (gold == system[self._partner]), labelled)
            self._add_each(
                "deprel", self._right["arc"], (np.where(labelled, columns[0], ""), columns[1]), counted
            )

    def _add_each(self, kind: str, right: Mask, columns: Sequence[NDArray[Any]], counted: Mask) -> None:
        gold, system = columns
        for label in sorted({*gold, *system} - {""}):
            self._add(f"{kind}:{label}", right, gold == label, counted & (system == label))

    def _count_switches(self) -> None:
        langs = [token.lang for token in self._gold.tokens]
        switches = np.zeros(len(langs), dtype=bool)
        for start, end in self._gold.sentences:
            switches[[start + i for i in switch_points(langs[start:end])]] = True
        mixed_arcs = np.array(
            [
                head is not None and head != ROOT and {lang, langs[head]} == {*PAIR}
                for lang, head in zip(langs, self._gold.heads, strict=True)
            ]
        )
        for name, field, chosen in (
            ("switch:lang", "lang", switches),
            ("switch:upos", "upos", switches),
            ("switch:uas", "head", switches),
            ("switch:las", "arc", switches),
            ("mixed-arc:uas", "head", mixed_arcs),
            ("mixed-arc:las", "arc", mixed_arcs),
        ):
            if field in self._right:
                self._add(name, self._right[field], chosen & self._labelled[field])


def _column(corpus: Analysis, field: str) -> NDArray[Any]:
    return np.array([nfc(getattr(token, field) or "") for token in corpus.tokens], dtype=object)


def score(gold: Iterable[Doc], predicted: Iterable[Doc]) -> Scores:
    """Score an analysis of the gold's text. Its tokens, sentences and Docs may be cut differently."""
    return Scores(Analysis.of(gold), Analysis.of(predicted))
