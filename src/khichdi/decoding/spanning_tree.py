"""The best dependency tree with a single root.

`scores[i, j]` is for word j as the head of word i, and `scores[i, i]` is for word i as the root.
Heads are indices from 0, and the root is its own head.
"""

from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TIE_BREAK = 1e-3


def best_trees(scores: NDArray[Any]) -> NDArray[np.intp]:
    """Heads [sentences, n] for scores [sentences, n, n]. Most sentences' best heads are a tree already."""
    count, length, _ = scores.shape
    words = np.arange(length)
    attached = scores.copy()
    attached[:, words, words] = -np.inf
    # The best that any choice with one root can score, tree or not.
    heads: NDArray[np.intp] = attached.argmax(axis=2)
    best = np.take_along_axis(attached, heads[:, :, None], axis=2)[:, :, 0]
    root_margins = scores[:, words, words] - best
    roots = root_margins.argmax(axis=1)
    heads[np.arange(count), roots] = roots
    ancestors = (heads + np.arange(count)[:, None] * length).ravel()
    for _ in range(length.bit_length()):
        ancestors = ancestors[ancestors]
    ancestors = ancestors.reshape(count, length)
    # Words that all reach one word are a tree: a cycle would send its words to different places.
    for sentence in np.flatnonzero((ancestors != ancestors[:, :1]).any(axis=1)):
        heads[sentence] = best_tree(scores[sentence], root_margins[sentence, roots[sentence]] - _TIE_BREAK)
    return heads


def best_tree(scores: NDArray[Any], penalty: float = 0.0) -> list[int]:
    """The best single-root tree for finite scores [n, n].

    A penalty on every root arc leaves the order of such trees alone, and a large enough one rules out all
    others (Stanojević and Cohen 2021). It also means more cycles to break, so a small one is tried first.
    """
    heads = _chu_liu_edmonds(scores, penalty)
    if sum(map(eq, heads, range(len(heads)))) > 1:
        heads = _chu_liu_edmonds(scores, 1 + len(scores) * float(np.ptp(scores)))
    return heads


def _chu_liu_edmonds(scores: NDArray[Any], penalty: float) -> list[int]:
    root = length = len(scores)
    # A row for each node, word or contracted cycle: the gain of an arc into it from each word, and from
    # the root in the last column. For a cycle, `winners` says which of its parts each such arc enters.
    gains = np.empty((2 * length, length + 1))
    gains[:length, :length] = scores
    gains[:length, root] = scores.diagonal() - np.float64(penalty)
    gains.ravel()[: length * (length + 2) : length + 2] = -np.inf
    source: list[int] = gains[:length].argmax(axis=1).tolist()
    members = [[word] for word in range(length)]
    outermost = [*range(length), -1]
    cycles = []
    reaches_root = {-1}
    for word in range(length):
        path: list[int] = []
        node = outermost[word]
        while node not in reaches_root:
            if node in path:
                start = path.index(node)
                cycle, node = path[start:], len(source)
                del path[start:]
                rows = gains[cycle]
                rows -= rows.max(axis=1, keepdims=True)
                cycles.append((node, cycle, rows.argmax(axis=0)))
                members.append([member for part in cycle for member in members[part]])
                rows.max(axis=0, out=gains[node])
                gains[node, members[node]] = -np.inf
                source.append(int(gains[node].argmax()))
                for member in members[node]:
                    outermost[member] = node
            path.append(node)
            node = outermost[source[node]]
        reaches_root.update(path)

    for node, cycle, winners in reversed(cycles):
        source[cycle[winners[source[node]]]] = source[node]
    return [word if head == root else head for word, head in enumerate(source[:length])]
