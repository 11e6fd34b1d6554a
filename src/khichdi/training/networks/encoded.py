"""Training data as arrays: passages hold numbers, and one table describes the strings behind them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from khichdi.fields import FIELDS, START
from khichdi.networks.features import Types
from khichdi.networks.layers import Labels
from khichdi.normalize.keys import key_of
from khichdi.normalize.options import Kind, Readings
from khichdi.normalize.variants import fold
from khichdi.stage import MAX_TRAINING_LENGTH
from khichdi.storage.arrays import Array, pack_strings, unpack_strings
from khichdi.training.data.treebanks import Tree

# A teacher's label is its three likeliest answers, whose weights add up to about CERTAIN.
ANSWERS = 3
CERTAIN = 255
UNKNOWN = -1
# Joins the tags of a token that may have any of them, as in "en|acro".
ANY_OF = "|"

_STRINGS_AT_ONCE = 20_000

# Sentences that a network reads together.
Passage = Sequence[Tree]


class _Arrays:
    """A dataclass of arrays, and of dictionaries of them."""

    def save(self, path: Path) -> None:
        flat: dict[str, Any] = {}
        for name, value in vars(self).items():
            flat |= (
                {f"{name}.{key}": v for key, v in value.items()} if isinstance(value, dict) else {name: value}
            )
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **flat)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        values: defaultdict[str, Any] = defaultdict(dict)
        with np.load(path) as arrays:
            for stored in arrays:
                name, _, key = stored.partition(".")
                values[name] = values[name] | {key: arrays[stored]} if key else arrays[stored]
        return cls(**values)


class Numbering(defaultdict[str, int]):
    """Gives each new string the next number."""

    def __init__(self) -> None:
        super().__init__(lambda: len(self))


@dataclass
class Corpus(_Arrays):
    """`labels` and `weights` are [tokens, ANSWERS] for each task, and a weight of 0 is not trained on.

    A head is an index within its passage, and the root's is its own.
    """

    bounds: Array  # [passages + 1]
    forms: Array  # [tokens]
    norms: Array  # [tokens], in lower case, or UNKNOWN
    sentences: Array  # [tokens]: which of its passage's sentences a token is in
    languages: Array  # [tokens]: a bit for each tag that it may have, where its label says no more; else 0
    labels: dict[str, Array]
    weights: dict[str, Array]

    @classmethod
    def of(
        cls, passages: Iterable[Passage], numbering: Numbering, labels: Labels, *, starts: bool = False
    ) -> "Corpus":
        """With `starts`, the sentences are also examples of where one starts."""
        numbers = {task: {label: n for n, label in enumerate(names)} for task, names in labels.items()}
        on_tokens: list[str] = [task for task in labels if task in FIELDS and task != "lang"]
        columns: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        bounds = [0]

        @cache
        def language(tags: str | None) -> tuple[int, int]:
            found = [numbers["lang"][tag] for tag in (tags or "").split(ANY_OF) if tag in numbers["lang"]]
            return (*found, UNKNOWN)[0], sum(1 << number for number in found) * (len(found) > 1)

        for passage in passages:
            if not 0 < sum(map(len, passage)) <= MAX_TRAINING_LENGTH:
                continue
            first = 0
            for number, tree in enumerate(passage):
                columns["forms"].extend([numbering[token.form] for token in tree])
                columns["norms"].extend([numbering[key_of(t.norm)] if t.norm else UNKNOWN for t in tree])
                columns["sentences"].extend([number] * len(tree))
                columns["lang"].extend([language(token.lang)[0] for token in tree])
                columns["languages"].extend([language(token.lang)[1] for token in tree])
                columns["head"].extend([_head_index(token.head, i, first) for i, token in enumerate(tree)])
                for task in on_tokens:
                    columns[task].extend([numbers[task].get(getattr(token, task), UNKNOWN) for token in tree])
                columns[START].extend(
                    [int(i == 0) if starts and first + i else UNKNOWN for i in range(len(tree))]
                )
                first += len(tree)
            bounds.append(bounds[-1] + first)

        forms, norms, sentences, languages = (
            np.array(columns[name], np.int32) for name in ("forms", "norms", "sentences", "languages")
        )
        corpus = cls(np.array(bounds), forms, norms, sentences.astype(np.uint8), languages, {}, {})
        for task in (*labels, "head"):
            known = np.array(columns[task], np.int16)
            corpus.labels[task] = np.zeros((len(forms), ANSWERS), np.int16)
            corpus.weights[task] = np.zeros((len(forms), ANSWERS), np.uint8)
            corpus.labels[task][:, 0], corpus.weights[task][:, 0] = (
                known.clip(0),
                (known != UNKNOWN) * CERTAIN,
            )
        corpus.weights["lang"][languages > 0] = 0
        return corpus

    def select(self, passages: Sequence[int] | Array) -> "Corpus":
        """Just these passages, which must be in order."""
        tokens = self.tokens_of(passages)

        def chosen(value: Any) -> Any:
            return (
                {task: v[tokens] for task, v in value.items()}
                if isinstance(value, Mapping)
                else value[tokens]
            )

        bounds = np.concatenate([[0], np.diff(self.bounds)[np.asarray(passages, int)].cumsum()])
        return Corpus(
            bounds, **{name: chosen(value) for name, value in vars(self).items() if name != "bounds"}
        )

    def tokens_of(self, passages: Sequence[int] | Array) -> Array:
        return np.flatnonzero(np.repeat(np.isin(np.arange(len(self)), passages), np.diff(self.bounds)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @classmethod
    def join(cls, parts: Sequence["Corpus"]) -> "Corpus":
        def joined(name: str) -> Any:
            values = [getattr(part, name) for part in parts]
            if isinstance(values[0], Mapping):
                return {task: np.concatenate([value[task] for value in values]) for task in values[0]}
            return np.concatenate(values)

        bounds = np.concatenate([[0], *(np.diff(part.bounds) for part in parts)]).cumsum()
        return cls(bounds, **{name: joined(name) for name in vars(parts[0]) if name != "bounds"})


def _head_index(head: int | None, index: int, first: int) -> int:
    if head is None:
        return UNKNOWN
    return first + (head - 1 if head else index)


@dataclass
class Strings(_Arrays):
    """Every form, norm and reading. Those that were only readings have no features and no options."""

    text: Array
    variants: Array  # [strings]: equal for variant spellings of one word
    keys: Array  # [forms]: the lower-case string
    features: Array  # [forms, features]
    options: Array  # [forms, places]: the readings' strings
    kinds: Array  # [forms, places]
    priors: Array  # [forms, places]
    vectors: Array  # [forms, places, parts]

    @classmethod
    def of(cls, numbering: Numbering, readings: Readings | None, table_rows: int) -> "Strings":
        forms = list(numbering)
        parts = []
        for start in range(0, len(forms), _STRINGS_AT_ONCE):
            types = Types(forms[start : start + _STRINGS_AT_ONCE], readings)
            keys = np.array([numbering[key] for key in types.keys], np.int32)
            kinds = np.full((len(keys), 1), Kind.KEEP)
            options, priors, vectors = (
                np.zeros_like(kinds),
                np.zeros(kinds.shape),
                np.zeros((*kinds.shape, 1)),
            )
            if types.options:
                kinds, priors, vectors = types.options.kinds, types.options.priors, types.options.vectors
                options = np.zeros(kinds.shape, np.int32)
                options[priors > -np.inf] = [
                    numbering[word] for word in types.options.words[priors > -np.inf]
                ]
            options[:, 0] = keys
            features = types.features(table_rows).astype(np.int32)
            parts.append(
                (
                    keys,
                    features,
                    options,
                    kinds.astype(np.uint8),
                    priors.astype(np.float16),
                    vectors.astype(np.int32),
                )
            )
        classes = Numbering()
        variants = np.array([classes[fold(string) or string] for string in numbering], np.int32)
        return cls(pack_strings(numbering), variants, *map(np.concatenate, zip(*parts, strict=True)))

    def texts(self) -> list[str]:
        return unpack_strings(self.text)


@dataclass
class Respellings(_Arrays):
    """What batches vary their text with."""

    words: Array  # [words]
    forms: Array  # [words, samples]: ways to type each word
    names: Array  # [entity types, samples]
    roman_names: Array  # [names], in lower case
    devanagari_names: Array  # [names]
