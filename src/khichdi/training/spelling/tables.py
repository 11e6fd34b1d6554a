"""Building the table of known forms and their readings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random

import numpy as np

from khichdi.fields import ENTITY_TYPES
from khichdi.languages import ENGLISH, HINDI
from khichdi.normalize.dictionary import NOTHING
from khichdi.normalize.evidence import log_priors, log_softmax
from khichdi.normalize.keys import STRETCHED, key_of
from khichdi.normalize.ranking import headword_bits
from khichdi.normalize.table import PLACES, SCORER, TABLE_FILE
from khichdi.storage.arrays import Array, pack_strings, write_arrays
from khichdi.training.data.posts import Post
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.word_lists import ENTITY_MARKS, NOT_UNDERSTOOD
from khichdi.training.spelling.knowledge import KEPT, Knowledge
from khichdi.training.spelling.priors import Case, Gatherer, examples, fit_scorer
from khichdi.training.spelling.words import RARE_FORM, WordBook

_SMALLEST_LOG_PRIOR = -6.0
# A corrected form's readings fall by this much in log-prior down its line, and keeping it needs a "=".
_CORRECTION_STEP, _RULED_OUT = 2.0, -40.0
_FORMS_AT_ONCE = 10_000
_HIDDEN_SHARE = 0.35


class TableBuilder:
    def __init__(self, sources: Sources, knowledge: Knowledge, steps: int) -> None:
        self.knowledge = knowledge
        self._book = WordBook(knowledge)
        self._headwords = {
            f"{name}_headwords": _headwords(sources, knowledge, tag)
            for name, tag in (("hindi", HINDI.tag), ("english", ENGLISH.tag))
        }
        self._gather = Gatherer(knowledge, self._book, self._headwords["english_headwords"].tobytes())
        self._forms = _shippable_forms(knowledge)
        self._scorer = fit_scorer(self._gather, self._book, examples(knowledge, set(self._forms)), steps)

    def write(self, folder: Path, without: Iterable[Post] = ()) -> None:
        """The table knows nothing of how the posts in `without` were labelled."""
        hidden = self.knowledge.count(token for post in without for token in post.tokens if token.norm)
        labelled = {form: counts - hidden[form] for form, counts in self.knowledge.labelled.items()}
        ordinary = (form for form, counts in labelled.items() if _is_ordinary(form, counts))
        forms = dict.fromkeys([*self._forms, *ordinary])
        self._write([Case(form, labelled.get(form, Counter())) for form in forms], folder)

    def write_for_training(self, folder: Path) -> None:
        """A table that knows the labelled posts no better than the real one knows new text."""
        random, knowledge = Random(0), self.knowledge
        cases = []
        for form in self._forms:
            labelled = knowledge.labelled.get(form, Counter())
            is_rare = 0 < knowledge.form_counts.get(form, 0) <= RARE_FORM and form not in knowledge.own_lists
            if not (is_rare and random.random() < _HIDDEN_SHARE):
                cases.append(Case(form, Counter({word: n - 1 for word, n in labelled.items() if n > 1})))
        self._write(cases, folder, with_labelled_names=False)

    def _write(self, cases: list[Case], folder: Path, *, with_labelled_names: bool = True) -> None:
        parts = [self._ranked(cases[i : i + _FORMS_AT_ONCE]) for i in range(0, len(cases), _FORMS_AT_ONCE)]
        words, priors = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        forms = [case.form for case in cases]
        used = priors > -np.inf
        treebank = _treebank_spellings(self.knowledge)
        arrays = {
            "forms": pack_strings(forms),
            "sizes": used.sum(axis=1).astype(np.uint8),
            "choices": words[used],
            "priors": priors[used].astype(np.float16),
            "own": np.array([self._book.numbers.get(form, NOTHING) for form in forms], np.int32),
            "marks": np.array([_mark(self.knowledge, form, with_labelled_names) for form in forms], np.uint8),
            "treebank.keys": pack_strings(treebank),
            "treebank.spellings": pack_strings(treebank.values()),
            **{SCORER + name: weights for name, weights in self._scorer.items()},
        }
        write_arrays(arrays | self._book.arrays | self._headwords, folder / TABLE_FILE)

    def _ranked(self, cases: list[Case]) -> tuple[Array, Array]:
        """Words and log-priors [cases, PLACES]: keeping the form, and then the likeliest readings."""
        words, evidence = self._gather(cases)
        priors = log_priors(self._scorer, words, evidence)
        for index, case in enumerate(cases):
            listed = [
                self._book.numbers[r] for r in self.knowledge.readings(self.knowledge.listed(case.form))
            ]
            is_listed = np.isin(words[index], listed) if listed else False
            unlikely = priors[index] < _SMALLEST_LOG_PRIOR
            unlikely[0] = False
            priors[index, unlikely] = np.where(is_listed & unlikely, _SMALLEST_LOG_PRIOR, -np.inf)[unlikely]
            if case.form in self.knowledge.corrections:
                ranks = [listed.index(word) if word in listed else np.inf for word in words[index].tolist()]
                priors[index] = -_CORRECTION_STEP * np.array(ranks)
                priors[index, 0] = max(priors[index, 0], _RULED_OUT)
        order = 1 + np.argsort(-priors[:, 1:], axis=1, kind="stable")
        # One place is left for a stretched form's repair.
        order = np.column_stack((np.zeros(len(cases), int), order))[:, : PLACES - 1]
        return np.take_along_axis(words, order, 1), log_softmax(np.take_along_axis(priors, order, 1))


def _headwords(sources: Sources, knowledge: Knowledge, language: str) -> Array:
    """The bilingual lexicon has five times the words of the corpora."""
    is_hindi = language == HINDI.tag
    words = {row[is_hindi] for row in sources.rows("lexicon-en-hi")}
    words |= {row[not is_hindi] for row in sources.rows("lexicon-hi-en")}
    if is_hindi:
        words |= {row[1] for row in sources.rows("word-pairs")}
    else:
        words |= {f"{word}s" for word in knowledge.vocabulary.dictionary if word[-1] not in "sxyh"}
    return headword_bits(words, language)


def _is_ordinary(form: str, readings: Iterable[str]) -> bool:
    """Whether a labeller took a form for a Hindi or English word. Any other may be a private name."""
    return form.isascii() and not any(map(str.isdigit, form)) and any(reading != KEPT for reading in readings)


def _shippable_forms(knowledge: Knowledge) -> list[str]:
    """Commonest first. A form with digits is in only as a listed chat spelling."""
    vocabulary = knowledge.vocabulary
    counts = Counter(vocabulary.english) + Counter(vocabulary.hinglish) + Counter(vocabulary.other)
    forms = []
    for form in dict.fromkeys([*dict(counts.most_common()), *knowledge.corpus_lists, *knowledge.own_lists]):
        readings = knowledge.readings(knowledge.listed(form))
        is_common = counts[form] >= MIN_LINES or form in knowledge.own_lists
        if any(map(str.isdigit, form)):
            wanted = is_common and readings not in ([], [KEPT])
        else:
            wanted = (is_common and bool(readings or not STRETCHED.search(form))) or _is_ordinary(
                form, readings
            )
        if wanted and form.isascii():
            forms.append(form)
    return forms


def _mark(knowledge: Knowledge, form: str, with_labelled_names: bool) -> int:
    """1 for any known form; above that, what kind of name it is and whether mostly, or that it is foreign."""
    listed = knowledge.listed(form)
    names = [(ENTITY_MARKS[mark], rank == 0) for rank, (_, mark) in enumerate(listed) if mark in ENTITY_MARKS]
    if with_labelled_names and not listed:
        names = [(kind, True) for kind, _ in knowledge.entities.get(form, Counter()).most_common(1) if kind]
    vocabulary = knowledge.vocabulary
    if names:
        kind, mostly = names[0]
        return 4 + 2 * ENTITY_TYPES.index(kind) + mostly
    foreign = vocabulary.other.get(form, 0) > vocabulary.hinglish.get(form, 0) + vocabulary.english.get(
        form, 0
    )
    if foreign or (listed and listed[0].text == NOT_UNDERSTOOD):
        return 3
    return 2 if listed else 1


def _treebank_spellings(knowledge: Knowledge) -> dict[str, str]:
    """The variant that HIENCS uses for each word, and for each form of it where that differs."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for token in knowledge.treebank_words:
        for word in knowledge.variants(token.norm or ""):
            seen[f" {word}"][token.norm or word] += 1
            seen[f"{key_of(token.form)} {word}"][token.norm or word] += 1
    usual = {key: counts.most_common(1)[0][0] for key, counts in seen.items()}
    return {
        key: spelling
        for key, spelling in usual.items()
        if spelling != (key[1:].replace(" ", "") if key[0] == " " else usual[key[key.index(" ") :]])
    }
