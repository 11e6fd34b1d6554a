import random
from functools import cache

import numpy as np
import pytest

from khichdi.decoding.arc_eager import LEFT, REDUCE, RIGHT, SHIFT, Configurations, pad, parse
from khichdi.decoding.pseudo_projective import deprojectivize, projectivize

N_LABELS = 3


def random_tree(rng, n):
    order = rng.sample(range(1, n + 1), n)
    heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
    return [heads[word] for word in range(1, n + 1)]


def projective_trees(rng, count, longest):
    trees = [random_tree(rng, rng.randint(1, longest)) for _ in range(count)]
    trees = [projectivize(tree, ["dep"] * len(tree))[0] for tree in trees]
    return trees, [[rng.randrange(1, N_LABELS) if head else 0 for head in tree] for tree in trees]


def is_tree(heads):
    reached = {0}
    for _ in heads:
        reached |= {word for word, head in enumerate(heads, 1) if head in reached}
    return heads.count(0) == 1 and len(reached) == len(heads) + 1


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


def brute_force(heads, labels):
    """The most gold arcs that can still be made, before and after each action, by trying every sequence."""

    def successors(stack, front):
        (top, attached), rest = stack[-1], stack[:-1]
        if attached:
            yield (REDUCE, -1), 0, rest, front
        yield (SHIFT, -1), 0, (*stack, (front, False)), front + 1
        for label in range(N_LABELS):
            gain = (heads[front - 1], labels[front - 1]) == (top, label)
            yield (RIGHT, label), gain, (*stack, (front, True)), front + 1
            if top and not attached:
                yield (LEFT, label), (heads[top - 1], labels[top - 1]) == (front, label), rest, front

    @cache
    def outcomes(stack, front):
        if front > len(heads):
            return {None: 0}
        return {
            action: gain + max(outcomes(*after).values()) for action, gain, *after in successors(stack, front)
        }

    return outcomes


def test_costs_equal_brute_force():
    rng = random.Random(0)
    heads, labels = projective_trees(rng, 200, 7)
    oracles = list(map(brute_force, heads, labels))
    state = Configurations(list(map(len, heads)), N_LABELS)
    seen = set()
    while len(rows := state.unfinished()):
        legal, costs = state.legal(rows), state.costs(rows, pad(heads), pad(labels))
        for i, row in enumerate(rows):
            stack = tuple((node, state.heads[row, node] >= 0) for node in np.flatnonzero(state.stacked[row]))
            outcomes = oracles[row](stack, state.front[row])
            for action in np.flatnonzero(legal[i]):
                after = outcomes[state.moves[action], state.action_labels[action]]
                assert costs[i, action] == max(outcomes.values()) - after
                seen.add(costs[i, action])
        state.apply(rows, np.array([rng.choice(np.flatnonzero(row)) for row in legal]))
    assert seen >= {0, 1, 2, 3}


def test_any_zero_cost_moves_rebuild_a_projective_tree():
    heads, labels = projective_trees(random.Random(1), 300, 20)
    noise = np.random.default_rng(1)

    def score(state, rows):
        free = state.costs(rows, pad(heads), pad(labels)) == 0
        assert (
            state.best(rows, state.legal(rows), pad(heads), pad(labels)) == free & state.legal(rows)
        ).all()
        return free + noise.random(free.shape) / 2

    assert parse(list(map(len, heads)), N_LABELS, score) == list(zip(heads, labels, strict=True))


@pytest.mark.parametrize("favourite", range(2 + 2 * N_LABELS))
def test_any_scores_give_one_tree_with_the_root_label_on_its_root_alone(favourite):
    noise = np.random.default_rng(favourite)
    bias = np.arange(2 + 2 * N_LABELS) == favourite
    trees = parse(
        [*range(1, 15)] * 5, N_LABELS, lambda _, rows: noise.normal(size=(len(rows), len(bias))) + 2 * bias
    )
    for heads, labels in trees:
        assert is_tree(heads) and is_projective(heads)
        assert [label == 0 for label in labels] == [head == 0 for head in heads]


def test_head_and_path_encoding():
    # A talk was given today on tea
    heads, labels = [2, 4, 4, 0, 4, 7, 2], ["det", "nsubj", "aux", "root", "obl", "case", "nmod"]
    lifted = [2, 4, 4, 0, 4, 7, 4], ["det", "nsubj↓", "aux", "root", "obl", "case", "nmod↑nsubj"]
    assert projectivize(heads, labels) == lifted
    assert deprojectivize(*lifted) == (heads, labels)


def test_round_trip_restores_any_tree_whose_labels_are_distinct():
    rng = random.Random(2)
    for _ in range(500):
        heads = random_tree(rng, rng.randint(1, 12))
        labels = [f"label{i}" for i in range(len(heads))]
        lifted, encoded = projectivize(heads, labels)
        assert is_tree(lifted) and is_projective(lifted)
        assert (lifted == heads) == is_projective(heads)
        assert deprojectivize(lifted, encoded) == (heads, labels)


def test_lowering_a_parsers_arbitrary_labels_keeps_a_tree():
    rng = random.Random(3)
    for _ in range(300):
        heads = random_tree(rng, rng.randint(1, 10))
        labels = [rng.choice(["a", "b", "a↑b", "b↑a↓", "a↑a", "b↓"]) if head else "root" for head in heads]
        lowered, plain = deprojectivize(heads, labels)
        assert is_tree(lowered) and set(plain) <= {"a", "b", "root"}
