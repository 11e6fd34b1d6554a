"""How much likelier a Hindi word is among given neighbours than anywhere."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from khichdi.languages import HINDI
from khichdi.normalize.ngram import UNKNOWN, TrigramModel
from khichdi.normalize.sentence import MODEL_FILE
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder

# The trigrams are mostly from fiction, so their opinion of chat is bounded.
_LEAST, _MOST = -4.0, 7.0


class Neighbours:
    def __init__(self, folder: ModelFolder) -> None:
        self._model = TrigramModel.from_bytes(folder.read(MODEL_FILE.format(HINDI.tag)))

    def fit(self, words: Array, bounds: Sequence[int], at: Array, readings: Array) -> Array:
        """The log-ratio for each reading, put in place of `words[at]`."""
        edges = np.array(bounds)
        tokens, owners = np.unique(at, return_inverse=True)
        sentences = np.searchsorted(edges, tokens, "right")

        def neighbour(offset: int) -> Array:
            places = tokens + offset
            within = (edges[sentences - 1] <= places) & (places < edges[sentences])
            first, last = self._ids(words.take(places, mode="clip"))
            ids: Array = np.where(within, last if offset < 0 else first, UNKNOWN)[owners]
            return ids

        far_left, left, right = map(neighbour, (-2, -1, 1))
        first, last = self._ids(readings)
        score, alone = self._model.score, self._model.log_probs[0]
        before = (score(far_left, left, first) - alone[first]) * ((left != UNKNOWN) & (first != UNKNOWN))
        after = (score(left, last, right) - alone[right]) * ((right != UNKNOWN) & (last != UNKNOWN))
        fits: Array = before.clip(_LEAST, _MOST) + after.clip(_LEAST, _MOST)
        return fits

    def _ids(self, words: Array) -> tuple[Array, Array]:
        """A reading of several words meets its neighbours with its first and its last."""
        find, listed = self._model.index.get, words.tolist()
        first = np.fromiter(map(find, listed, repeat(UNKNOWN)), np.int64, len(listed))
        last = first.copy()
        for place in np.flatnonzero(first == UNKNOWN).tolist():
            if " " in listed[place]:
                parts = listed[place].split(" ")
                first[place], last[place] = find(parts[0], UNKNOWN), find(parts[-1], UNKNOWN)
        return first, last
