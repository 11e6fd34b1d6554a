"""Skip-gram word vectors, and the two papers' ways of putting two languages in one space."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from khichdi.storage.arrays import pack_strings, unpack_strings
from khichdi.storage.folder import ModelFolder

Floats = NDArray[np.float32]
# A word's translations, the best first.
Lexicon = Mapping[str, Sequence[str]]

VECTORS_FILE = "vectors.{space}.{lang}.safetensors"
_SAME_MARKS = str.maketrans("’।", "'.")


def fold(word: str) -> str:
    """The spelling under which a word has its vector."""
    return word.lower().translate(_SAME_MARKS)


@dataclass(frozen=True)
class Embeddings:
    """One language's words, the most frequent first, and their vectors."""

    words: list[str]
    vectors: Floats

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    def to_bytes(self) -> bytes:
        return save({"words": pack_strings(self.words), "vectors": self.vectors})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Embeddings":
        arrays = load(data)
        return cls(unpack_strings(arrays["words"]), arrays["vectors"])

    def normalized(self) -> "Embeddings":
        """Unit length, then zero mean in each dimension, as Artetxe et al. 2016 prepare both spaces."""
        unit = self.vectors / np.linalg.norm(self.vectors, axis=1, keepdims=True)
        return Embeddings(self.words, unit - unit.mean(0))


def read_vectors(folder: ModelFolder, space: str, lang: str) -> Embeddings:
    return Embeddings.from_bytes(folder.read(VECTORS_FILE.format(space=space, lang=lang)))


def write_vectors(folder: ModelFolder, space: str, lang: str, embeddings: Embeddings) -> None:
    (folder.path / VECTORS_FILE.format(space=space, lang=lang)).write_bytes(embeddings.to_bytes())


def skip_gram(
    sentences: Iterable[Sequence[str]], size: int, *, epochs: int = 5, min_count: int = 3
) -> Embeddings:
    """word2vec with negative sampling. The window is narrow because syntax is what the vectors are for."""
    from gensim.models import Word2Vec

    with TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        with corpus.open("w", encoding="utf-8") as file:
            file.writelines(fold(" ".join(words)) + "\n" for words in sentences)
        # One worker keeps the result the same from run to run.
        model = Word2Vec(
            corpus_file=str(corpus),
            vector_size=size,
            sg=1,
            window=2,
            min_count=min_count,
            epochs=epochs,
            workers=1,
        )
    return Embeddings(model.wv.index_to_key, model.wv.vectors)


def map_orthogonally(source: Embeddings, target: Embeddings, lexicon: Lexicon) -> Embeddings:
    """Rotate `source` so that words lie nearest their first translation in `target` (Artetxe et al. 2016)."""
    pairs = [
        (row, known[0])
        for row, word in enumerate(source.words)
        if (known := [target.index[other] for other in lexicon.get(word, ()) if other in target.index])
    ]
    rows, columns = np.array(pairs, np.int64).reshape(-1, 2).T
    left, _, right = np.linalg.svd(source.vectors[rows].T @ target.vectors[columns])
    return Embeddings(source.words, source.vectors @ (left @ right))


def project_robustly(words: Iterable[str], target: Embeddings, lexicon: Lexicon) -> Embeddings:
    """Vectors for another language's words in the space of `target` (Guo et al. 2015).

    A word is the mean of its translations, each weighted by 1 / rank since the lexicon has no counts.
    A word with no translation is the mean of the translated words within one edit of it.
    """
    vectors = {}
    untranslated = []
    for word in words:
        known = [
            (target.index[t], 1 / rank)
            for rank, t in enumerate(lexicon.get(word, ()), 1)
            if t in target.index
        ]
        if known:
            rows, weights = zip(*known, strict=True)
            vectors[word] = np.array(weights) @ target.vectors[list(rows)] / sum(weights)
        else:
            untranslated.append(word)
    by_pattern = defaultdict(list)
    for word in vectors:
        for pattern in _edit_patterns(word):
            by_pattern[pattern].append(word)
    for word in untranslated:
        if near := sorted(
            {other for pattern in _edit_patterns(word) for other in by_pattern.get(pattern, ())}
        ):
            vectors[word] = np.mean([vectors[other] for other in near], 0)
    return Embeddings(
        list(vectors), np.array(list(vectors.values()), np.float32).reshape(-1, target.vectors.shape[1])
    )


def _edit_patterns(word: str) -> list[tuple[str, str]]:
    """The word around a gap of one letter or none. Two words are within one edit if they share a pattern."""
    return [(word[:i], word[i + gap :]) for gap in (0, 1) for i in range(len(word) + 1 - gap)]
