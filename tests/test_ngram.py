import math
import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from khichdi.decoding.viterbi import best_paths
from khichdi.normalize.ngram import END, START, STEP, TrigramModel, estimate


def corpus(n=400, seed=0):
    rng = random.Random(seed)
    words = [f"w{i}" for i in range(25)]
    weights = [1 / rank**1.7 for rank in range(1, 26)]
    return list(dict.fromkeys(tuple(rng.choices(words, weights, k=rng.randint(1, 7))) for _ in range(n)))


def table(model):
    ids = np.arange(len(model.words))
    return model.score(ids[:, None, None], ids[None, :, None], ids[None, None, :])


def textbook_kneser_ney(sentences):
    """Interpolated modified Kneser-Ney, from its definition."""
    padded = [("<s>", *words, "</s>") for words in sentences]
    seen = Counter(s[i : i + n] for s in padded for n in (1, 2, 3) for i in range(len(s) - n + 1))
    counts = {
        gram: seen[gram] if len(gram) == 3 or gram[0] == "<s>" else sum(g[1:] == gram for g in seen)
        for gram in seen
        if gram != ("<s>",)
    }
    discounts = {}
    for order in (1, 2, 3):
        n = Counter(c for gram, c in counts.items() if len(gram) == order)
        discounts[order] = [0, 0.5, 1, 1.5]
        if all(n[k] for k in (1, 2, 3, 4)):
            y = n[1] / (n[1] + 2 * n[2])
            if min(found := [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]) > 0:
                discounts[order] = [0, *found]

    def probability(gram):
        lower = probability(gram[1:]) if len(gram) > 1 else 1 / (sum(len(g) == 1 for g in counts) + 1)
        rivals = [c for g, c in counts.items() if g[:-1] == gram[:-1]]
        if not rivals:
            return lower
        discount, own = discounts[len(gram)], counts.get(gram, 0)
        return (own - discount[min(own, 3)] + sum(discount[min(c, 3)] for c in rivals) * lower) / sum(rivals)

    return probability


def test_estimates_equal_the_definition():
    sentences = corpus()
    model, expected = estimate(sentences, min_lines=1), textbook_kneser_ney(sentences)
    scores = table(model)
    for gram in product(
        ["<s>", "w0", "w3", "new"], ["w0", "w1", "w9", "new"], ["w0", "w2", "w11", "new", "</s>"]
    ):
        assert scores[tuple(model.ids(gram))] == pytest.approx(math.log(expected(gram)), abs=1e-4)
    assert scores[START, START, model.index["w1"]] == pytest.approx(
        math.log(expected(("<s>", "w1"))), abs=1e-4
    )


@pytest.mark.parametrize("max_ngrams", [None, 60, 0])
def test_every_context_sums_to_one_after_pruning(max_ngrams):
    model = estimate(corpus(), min_lines=1, max_ngrams=max_ngrams)
    assert max_ngrams is None or len(model.keys[1]) + len(model.keys[2]) <= max_ngrams
    assert np.delete(np.exp(table(model)), START, axis=2).sum(2) == pytest.approx(1, abs=1e-4)


def test_only_what_three_different_lines_hold_is_listed():
    repeated_line, repeated_in_line = [["ravi", "sharma", "here"]] * 9, [["asha", "rao"] * 9]
    model = estimate([*repeated_line, *repeated_in_line, *(["good", "night", end] for end in "abc")])
    assert model.words == ["<unk>", "<s>", "</s>", "good", "night"]
    assert [len(keys) for keys in model.keys] == [5, 2, 1]


def test_a_saved_model_differs_by_rounding_alone():
    model = estimate(corpus())
    loaded = TrigramModel.from_bytes(model.to_bytes())
    assert loaded.words == model.words
    assert np.abs(table(loaded) - table(model)).max() <= 1.5 * STEP


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = estimate(corpus(), min_lines=2)
    scores = table(model)
    bounds = np.cumsum([0, *rng.integers(0, 6, 12)]).tolist()
    words = rng.integers(3, len(model.words), (bounds[-1], 3))
    weights = rng.normal(size=words.shape).astype(np.float32)
    weights[:, 1:][rng.random((len(words), 2)) < 0.3] = -np.inf

    def total(start, path):
        ids = [START, START, *(words[i, c] for i, c in enumerate(path, start)), END]
        language = sum(scores[tuple(ids[i : i + 3])] for i in range(len(ids) - 2))
        return language + sum(weights[i, c] for i, c in enumerate(path, start))

    found = best_paths(words, weights, bounds, model.score, START, END)
    for start, end in pairwise(bounds):
        best = max(total(start, path) for path in product(range(3), repeat=end - start))
        assert total(start, found[start:end]) == pytest.approx(best, abs=1e-4)
