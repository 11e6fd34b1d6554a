"""The best dependency tree with a single root.

`scores[i, j]` is for word j as the head of word i, and `scores[i, i]` is for word i as the root.
Heads are indices from 0, and the root is its own head.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def best_trees(scores: NDArray[Any]) -> NDArray[np.intp]:
    """Heads [sentences, n] for scores [sentences, n, n]. Most sentences' best heads are a tree already."""
    count, length, _ = scores.shape
    words = np.arange(length)
    attached = scores.copy()
    attached[:, words, words] = -np.inf
    # The best that any choice with one root can score, tree or not.
    heads: NDArray[np.intp] = attached.argmax(axis=2)
    best = np.take_along_axis(attached, heads[:, :, None], axis=2)[:, :, 0]
    roots = (scores[:, words, words] - best).argmax(axis=1)
    heads[np.arange(count), roots] = roots
    ancestors = (heads + np.arange(count)[:, None] * length).ravel()
    for _ in range(length.bit_length()):
        ancestors = ancestors[ancestors]
    ancestors = ancestors.reshape(count, length)
    # Words that all reach one word are a tree: a cycle would send its words to different places.
    for sentence in np.flatnonzero((ancestors != ancestors[:, :1]).any(axis=1)):
        heads[sentence] = best_tree(scores[sentence])
    return heads


def best_tree(scores: NDArray[Any]) -> list[int]:
    """Chu-Liu-Edmonds on finite scores [n, n].

    Root arcs are held back until the words have contracted to one node, which yields exactly one root
    (Gabow and Tarjan 1984; Stanojević and Cohen 2021).
    """
    length = len(scores)
    # A row for each node, word or contracted cycle: the gain of an arc into it from each word, and from
    # the root in the last column, and which of the node's words that arc enters.
    gains = np.empty((2 * length, length + 1))
    gains[:length, :length] = scores
    gains[:length, length] = scores.diagonal()
    np.fill_diagonal(gains[:length, :length], -np.inf)
    entered = np.empty((2 * length, length + 1), np.intp)
    entered[:length] = np.arange(length)[:, None]
    columns = np.arange(length + 1)
    source: list[int] = gains[:length, :length].argmax(axis=1).tolist()
    members = [[word] for word in range(length)]
    outermost = list(range(length))
    container: dict[int, int] = {}

    path = [0]
    while len(members[path[-1]]) < length:
        previous = outermost[source[path[-1]]]
        if previous not in path:
            path.append(previous)
            continue
        start = path.index(previous)
        cycle, node = path[start:], len(source)
        path[start:] = [node]
        rows = gains[cycle] - gains[cycle, [source[part] for part in cycle]][:, None]
        winner = rows.argmax(axis=0)
        gains[node] = rows[winner, columns]
        entered[node] = entered[np.array(cycle)[winner], columns]
        members.append([word for part in cycle for word in members[part]])
        gains[node, members[node]] = -np.inf
        source.append(int(gains[node, :length].argmax()))
        container.update(dict.fromkeys(cycle, node))
        for word in members[node]:
            outermost[word] = node

    source[path[-1]] = length
    heads = [0] * length
    replaced: set[int] = set()
    for node in reversed(range(len(source))):
        if node not in replaced:
            word = int(entered[node, source[node]])
            heads[word] = word if source[node] == length else source[node]
            while word != node:
                replaced.add(word)
                word = container[word]
    return heads
