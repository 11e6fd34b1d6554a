"""The pseudo-projective transform of Nivre and Nilsson 2005, with the head+path encoding.

A crossing arc is lifted until it crosses nothing. Its label `d` becomes `d↑h`, where `h` is the label of its
true head, and each arc that it was lifted over gets `↓`. Heads count from 1, and 0 is the root.
"""

from collections.abc import Sequence

LIFTED, PATH = "↑", "↓"


def projectivize(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[str]]:
    lifted = [0, *heads]
    on_path = set()
    while crossing := _crossing(lifted):
        word = min(crossing, key=lambda word: abs(word - lifted[word]))
        on_path.add(lifted[word])
        lifted[word] = lifted[lifted[word]]
    encoded = [
        label + (LIFTED + labels[head - 1]) * (lifted[word] != head) + PATH * (word in on_path)
        for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1)
    ]
    return lifted[1:], encoded


def deprojectivize(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[str]]:
    """Lower each lifted arc to the nearest word that fits its label. Any tree stays a tree."""
    lowered = [0, *heads]
    parts = [("", "", ""), *(label.removesuffix(PATH).partition(LIFTED) for label in labels)]
    on_path = [False, *(label.endswith(PATH) for label in labels)]
    pending = (
        [word for word in _descendants(lowered, 0) if parts[word][1]] if LIFTED in "".join(labels) else []
    )
    # One arc's true head may come within reach only once another is lowered, so marked paths get a second
    # try. A parser may also predict a lift without its path; then the head's label alone decides.
    for allowed in (on_path, on_path, [True] * len(lowered)):
        for word in list(pending):
            passable = [ok and node != word for node, ok in enumerate(allowed)]
            fits = [
                node
                for node in _descendants(lowered, lowered[word], passable)
                if parts[node][0] == parts[word][2]
            ]
            path_ends = [node for node in fits if not _descendants(lowered, node, passable)]
            if fits:
                lowered[word] = (path_ends if path_ends and allowed is on_path else fits)[0]
                pending.remove(word)
    return lowered[1:], [label for label, _, _ in parts[1:]]


def _descendants(heads: list[int], top: int, passable: Sequence[bool] | None = None) -> list[int]:
    """Breadth first and left to right, through passable nodes only."""
    children: list[list[int]] = [[] for _ in heads]
    for word in range(1, len(heads)):
        if passable is None or passable[word]:
            children[heads[word]].append(word)
    found = list(children[top])
    for node in found:
        found += children[node]
    return found


def _crossing(heads: list[int]) -> list[int]:
    """The words whose arc spans a word that its head does not dominate."""
    below = [1 << node for node in range(len(heads))]
    for word in reversed(_descendants(heads, 0)):
        below[heads[word]] |= below[word]
    return [
        word
        for word, head in enumerate(heads)
        if ((1 << max(word, head)) - (1 << min(word, head))) & ~below[head]
    ]
