"""Spanning trees and beam search, against brute force."""

from itertools import product

import numpy as np
import pytest

from khichdi.decoding.beam import END, beam_search
from khichdi.decoding.spanning_tree import best_tree, best_trees


def is_tree(heads):
    def top(word):
        for _ in heads:
            word = heads[word]
        return word

    roots = [word for word, head in enumerate(heads) if word == head]
    return len(roots) == 1 and all(top(word) == roots[0] for word in range(len(heads)))


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("ties", [False, True])
def test_best_trees_equal_enumeration(length, ties):
    trees = np.array([heads for heads in product(range(length), repeat=length) if is_tree(heads)])
    scores = np.random.default_rng(length).normal(size=(200, length, length))
    scores = scores.round() if ties else scores
    for matrix, heads in zip(scores, best_trees(scores), strict=True):
        assert is_tree(heads.tolist())
        best = matrix[np.arange(length), trees].sum(axis=1).max()
        assert matrix[np.arange(length), heads].sum() == pytest.approx(best)


def test_a_long_sentence_gets_one_root_when_every_word_wants_it():
    scores = np.random.default_rng(0).normal(size=(160, 160)) + 50 * np.eye(160)
    assert is_tree(best_tree(scores))


def chain_model(seed, sequences=4, symbols=4):
    logits = np.random.default_rng(seed).normal(size=(sequences, symbols, symbols)) * 2
    table = (logits - np.log(np.exp(logits).sum(axis=2, keepdims=True))).astype(np.float32)
    return table, lambda owners, last, states: (table[owners, last], states)


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_equals_enumeration(seed):
    table, step = chain_model(seed)
    found = beam_search(step, np.zeros((4, 1)), width=200, margin=1e3, max_steps=4)
    for transitions, hypotheses in zip(table, found, strict=True):
        everything = {
            symbols: sum(transitions[a, b] for a, b in zip((END, *symbols), (*symbols, END), strict=True))
            for length in range(4)
            for symbols in product((1, 2, 3), repeat=length)
        }
        assert {tuple(symbols): score for symbols, score in hypotheses} == pytest.approx(everything, abs=1e-4)
        assert [score for _, score in hypotheses] == sorted((score for _, score in hypotheses), reverse=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_narrow_beam_answers_each_sequence_as_it_would_alone(seed):
    table, step = chain_model(seed)
    options = {"width": 2, "margin": 2.0, "max_steps": 6}
    together = beam_search(step, np.zeros((4, 1)), **options)
    for transitions, hypotheses in zip(table, together, strict=True):
        alone = beam_search(
            lambda _, last, states, t=transitions: (t[last], states), np.zeros((1, 1)), **options
        )
        assert 1 <= len(hypotheses) <= 2
        assert alone == [hypotheses]
