"""Scoring predicted Docs against gold Docs.

    scores = score(gold, nlp.annotate(gold))
    scores["las"], scores.interval("las")

Every score is an F1 in percent, as in UD's scorer; where the tokens are the gold ones, that is accuracy.

| name | measures |
|---|---|
| posts | the share of posts in which every word is right, in any spelling that readers accept |
| hindi-words, words-kept, english-repairs | likewise for Hindi words, and others that need no repair or do |
| entities, entity:TYPE | exact spans with their types |
| tokens, sentences, sentence-starts | segmentation; the last counts the starts after a post's first |
| lang, lang:TAG | language tags, overall and for each tag |
| norm:LANG, norm:en-noisy | exact match after NFC, over gold tokens of that language, or those that change |
| upos, lemma, feats, uas, las | feats must all be right; las counts relation subtypes |
| las-ud, deprel:RELATION | UD's official LAS, which ignores subtypes; LAS for each relation |
| switch:lang, switch:upos, switch:uas, switch:las | over the first word after each change of language |
| mixed-arc:uas, mixed-arc:las | over words whose gold head is in the other language |

A score is left out if either side has no values for it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.fields import OUTPUTS, WITH_CONFIDENCE, Conventions
from khichdi.languages import PAIR
from khichdi.metrics.alignment import ROOT, Analysis, align
from khichdi.metrics.conventions import common_conventions, in_standard_ud
from khichdi.metrics.mixing import switch_points
from khichdi.metrics.posts import WORD_MEASURES, entity_spans, inner_starts, judge_words
from khichdi.metrics.significance import Counts, Difference, f1, intervals, paired_test
from khichdi.text.scripts import nfc

_CALIBRATION_BINS = 10

# The outputs whose score is the plain share that is right. The others have measures of their own.
_PLAIN = [o.name for o in OUTPUTS if o.kind in ("tag", "string") and o.name not in ("lang", "norm")]
_LABELS = [o.name for o in OUTPUTS if o.kind in ("tag", "relation", "span")]

Mask = NDArray[np.bool_]


class Disagreement(NamedTuple):
    """A value of a gold word that the system has otherwise. `word` counts from 1 within its sentence.

    `field` is an output, or "token" or "sentence" where the system cuts the text differently.
    """

    sent_id: str
    word: int
    form: str
    field: str
    gold: str
    system: str


class Scores(Mapping[str, float]):
    """Scores by name. `counts[name]` has a row for each gold sentence: correct, gold and predicted items."""

    def __init__(self, gold: Analysis, system: Analysis, conventions: Conventions | None = None) -> None:
        self.conventions = conventions or common_conventions(gold, system)
        if self.conventions == "ud":
            gold, system = in_standard_ud(gold), in_standard_ud(system)
        self.counts: dict[str, Counts] = {}
        self._gold, self._system = gold, system
        pairs = np.array(align(gold, system), dtype=np.intp).reshape(-1, 2)
        # The system token that matches each gold token, or -1.
        self._partner = np.full(len(gold.tokens), -1)
        self._partner[pairs[:, 0]] = pairs[:, 1]
        self._aligned: Mask = self._partner >= 0
        self._sentence_starts = [start for start, _ in gold.sentence_spans]
        self._gold_unit = self._units(start for start, _ in gold.spans)
        self._system_unit = self._units(start for start, _ in system.spans)
        self._right: dict[str, Mask] = {}
        self._labelled: dict[str, Mask] = {}
        self._intervals: dict[str, tuple[float, float]] = {}
        if gold.tokens:
            self._count_segments()
            self._count_labels()
            self._count_switches()
            self._count_words()
            self._count_spans()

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

    def in_standard_ud(self) -> "Scores":
        return self if self.conventions == "ud" else Scores(self._gold, self._system, "ud")

    def compare(self, other: "Scores", name: str) -> Difference:
        """This system's gain over another that was scored on the same gold."""
        return paired_test(self.counts[name], other.counts[name])

    def calibration_error(self) -> dict[str, float]:
        """Each confidence's expected calibration error, over ten bins of equal width.

        "norm" takes only the exact spelling as right, and "accepted-norm" any that `posts` does.
        """
        errors = {}
        for name, field in [*((field, field) for field in WITH_CONFIDENCE), ("accepted-norm", "norm")]:
            if name not in self._right:
                continue
            stated = np.array(
                [getattr(token.confidence, field) for token in self._system.tokens], dtype=float
            )
            stated = stated[self._partner]
            chosen = self._aligned & self._labelled[field] & ~np.isnan(stated)
            if chosen.any():
                bins = np.minimum(stated[chosen] * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
                gaps = np.bincount(bins, stated[chosen] - self._right[name][chosen])
                errors[name] = float(np.abs(gaps).sum() / chosen.sum())
        return errors

    def disagreements(self) -> Iterator[Disagreement]:
        """Each gold value that is scored as wrong, in order. A norm that `posts` accepts is not listed."""
        gold = self._gold
        scored = [output.name for output in OUTPUTS if output.name in self._right]
        right = self._right | {"norm": self._right["accepted-norm"]} if "norm" in scored else self._right
        starts = {start for start, _ in self._system.sentence_spans}
        for sent_id, (first, end) in zip(gold.sentence_ids, gold.sentences, strict=True):
            for index, token in enumerate(gold.tokens[first:end], first):
                place = (sent_id, index - first + 1, token.form)
                if gold.parts[index] <= 1 and (gold.spans[index][0] in starts) != (index == first):
                    values = ("starts", "goes on") if index == first else ("goes on", "starts")
                    yield Disagreement(*place, "sentence", *values)
                if not self._aligned[index]:
                    yield Disagreement(*place, "token", token.form, self._overlapping(index))
                    continue
                for field in scored:
                    if self._labelled[field][index] and not right[field][index]:
                        theirs = _shown(self._system, self._partner[index], field)
                        yield Disagreement(*place, field, _shown(gold, index, field), theirs)

    def _overlapping(self, index: int) -> str:
        """The system's tokens where the gold has this one."""
        start, end = self._gold.spans[index]
        first = bisect_right(self._system.spans, start, key=lambda span: span[1])
        last = bisect_right(self._system.spans, end - 1, key=lambda span: span[0])
        return " ".join(token.form for token in self._system.tokens[first:last])

    def kappa(self) -> dict[str, float]:
        """Cohen's kappa for each kind of label, over the tokens that both sides have and label."""
        kappas: dict[str, float] = {}
        for field in _LABELS:
            ours, theirs = _column(self._gold, field), _column(self._system, field)[self._partner]
            both = self._aligned & (ours != "") & (theirs != "")
            if total := int(both.sum()):
                first, second = Counter(ours[both]), Counter(theirs[both])
                chance = sum(first[label] * second[label] for label in first) / total**2
                observed = float((ours == theirs)[both].mean())
                kappas[field] = (observed - chance) / (1 - chance) if chance < 1 else 1.0
        return kappas

    def _units(self, offsets: Iterable[int]) -> NDArray[np.intp]:
        """The gold sentence that each offset is in."""
        return np.searchsorted(self._sentence_starts, list(offsets), "right") - 1

    def _tally(self, name: str, *units: NDArray[np.intp]) -> None:
        """`units` are the gold sentences of the correct, the gold and the predicted items."""
        if any(map(len, units)):
            size = len(self._gold.sentences)
            self.counts[name] = np.stack([np.bincount(unit, minlength=size) for unit in units], axis=1)

    def _add(self, name: str, right: Mask, gold: Mask, system: Mask | None = None) -> None:
        """Without `system`, the score is the share of the chosen gold tokens that are right."""
        predicted = self._gold_unit[gold] if system is None else self._system_unit[system]
        self._tally(name, self._gold_unit[right & gold], self._gold_unit[gold], predicted)

    def _add_sets(self, name: str, gold: set[tuple[Any, ...]], system: set[tuple[Any, ...]]) -> None:
        """Each item starts with its offset."""
        self._tally(name, *(self._units(item[0] for item in side) for side in (gold & system, gold, system)))

    def _add_overall(self, name: str, right: Mask, labelled: Mask) -> Mask:
        """Tokens that the gold leaves blank count on neither side. Returns the system tokens that count."""
        system = np.ones(len(self._system.tokens), dtype=bool)
        system[self._partner[self._aligned & ~labelled]] = False
        self._add(name, right, labelled, system)
        return system

    def _count_segments(self) -> None:
        self._add_overall("tokens", self._aligned, np.ones(len(self._gold.tokens), dtype=bool))
        gold, system = self._gold, self._system
        self._add_sets("sentences", set(gold.sentence_spans), set(system.sentence_spans))
        ours, theirs = ({(start,) for start in inner_starts(side, gold)} for side in (gold, system))
        if ours:
            self._add_sets("sentence-starts", ours, theirs)

    def _match(self, field: str) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Note which tokens have the right value, and return both columns, if both have values."""
        gold, system = _column(self._gold, field), _column(self._system, field)
        if not (any(gold) and any(system)):
            return None
        self._labelled[field] = gold != ""
        self._right[field] = self._aligned & (gold == system[self._partner])
        if field == "norm" and self.conventions == "ud":  # a merged word may be split or whole
            ours, theirs = (np.array([n.replace(" ", "") for n in c], dtype=object) for c in (gold, system))
            self._right[field] = self._aligned & (ours == theirs[self._partner])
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
        for field in _PLAIN:
            if self._match(field):
                self._add_overall(field, right[field], labelled[field])
        if all(any(token.head is not None for token in side.tokens) for side in (self._gold, self._system)):
            self._count_trees()

    def _count_trees(self) -> None:
        partner, ours, theirs = self._partner.tolist(), self._gold.heads, self._system.heads
        attached = self._right["head"] = np.array(
            [
                head is not None
                and match >= 0
                and (theirs[match] == ROOT if head == ROOT else theirs[match] == partner[head] >= 0)
                for head, match in zip(ours, partner, strict=True)
            ]
        )
        labelled = self._labelled["head"] = np.array([head is not None for head in ours])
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

    def _count_words(self) -> None:
        if "norm" not in self._right:
            return
        size = len(self._gold.tokens)
        accepted = self._right["accepted-norm"] = np.zeros(size, dtype=bool)
        judged = np.zeros(size, dtype=bool)
        measures = np.full(size, None)
        for word in judge_words(self._gold, self._system):
            first = word.gold.start
            judged[first], accepted[first], measures[first] = True, word.right, word.measure
        for name in WORD_MEASURES:
            self._add(name, accepted, measures == name)
        # A post is counted at its first token.
        firsts, whole = np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
        wrong = judged & ~accepted
        for start, end in pairwise([*self._gold.posts, size]):
            firsts[start], whole[start] = True, not wrong[start:end].any()
        self._add("posts", whole, firsts)

    def _count_spans(self) -> None:
        if self._match("entity"):
            ours, theirs = entity_spans(self._gold), entity_spans(self._system)
            self._add_sets("entities", set(ours), set(theirs))
            for label in sorted({label for *_, label in ours | theirs}):
                self._add_sets(
                    f"entity:{label}",
                    *({span for span in side if span[2] == label} for side in (ours, theirs)),
                )


def _column(corpus: Analysis, field: str) -> NDArray[Any]:
    """With "" for a value that is not known, and "_" for one that is empty."""
    values = (getattr(token, field) for token in corpus.tokens)
    return np.array(["" if value is None else nfc(value) or "_" for value in values], dtype=object)


def _shown(corpus: Analysis, index: int, field: str) -> str:
    value = getattr(corpus.tokens[index], field)
    if field == "head" and value:  # its number alone would mislead where the sentences differ
        first, _ = corpus.sentences[bisect_right(corpus.sentences, index, key=lambda span: span[1])]
        return f"{value} {corpus.tokens[first + value - 1].form}"
    return "_" if value is None else str(value) or "_"


def score(gold: Iterable[Doc], predicted: Iterable[Doc], *, conventions: Conventions | None = None) -> Scores:
    """Score an analysis of the gold's text. Its tokens, sentences and Docs may be cut differently.

    With "treebank" the two are compared as they are, and with "ud" both are first brought to standard UD.
    By default that is done only if one of them plainly follows standard UD and the other does not.
    """
    if conventions not in (None, *get_args(Conventions)):
        raise InputError(f"unknown conventions {conventions!r}; use {' or '.join(get_args(Conventions))}")
    return Scores(Analysis.of(gold), Analysis.of(predicted), conventions)
