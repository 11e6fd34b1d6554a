"""Fitting each confidence to how often it is right (Platt 1999)."""

from collections.abc import Iterable

import numpy as np

from khichdi.doc import Doc
from khichdi.fields import START, WITH_CONFIDENCE, Field
from khichdi.normalize.variants import fold
from khichdi.pipeline import Pipeline
from khichdi.stages.decisions import calibrated, logit
from khichdi.training.data.posts import Post

# How many tokens' worth of evidence holds a fit to the identity, so that a tiny sample cannot mislead it.
_PRIOR_STRENGTH = 2.0


def fit_calibration(
    uncalibrated: Pipeline, gold: list[Doc], fields: Iterable[Field] = WITH_CONFIDENCE
) -> dict[str, list[float]]:
    """Each field's slope and intercept, by logistic regression on the logit of its raw probability."""
    wanted = [token for doc in gold for token in doc.tokens]
    given = [token for doc in uncalibrated.annotate(gold) for token in doc.tokens]
    calibration: dict[str, list[float]] = {}
    for field in fields:
        cases = [
            (probability, getattr(answer, field) == getattr(token, field))
            for token, answer in zip(wanted, given, strict=True)
            # Exactly 1 marks what a rule decided.
            if (probability := getattr(answer.confidence, field)) not in (None, 1)
            and getattr(token, field) is not None
        ]
        if cases:
            calibration[field] = fit_logistic(*np.array(cases, float).T)
    return calibration


def fit_norms(uncalibrated: Pipeline, posts: list[Post]) -> dict[str, list[float]]:
    """A norm is right in any spelling that the post's labels accept."""
    docs = uncalibrated.annotate(Doc.from_words([[token.form for token in post.tokens]]) for post in posts)
    cases = [
        (answer.confidence.norm, fold(answer.norm or "") in post.accepted(token))
        for post, doc in zip(posts, docs, strict=True)
        for token, answer in zip(post.tokens, doc.tokens, strict=True)
        if token.norm and answer.confidence.norm != 1
    ]
    return {"norm": fit_logistic(*np.array(cases, float).T)} if cases else {}


def fit_starts(uncalibrated: Pipeline, gold: list[Doc]) -> dict[str, list[float]]:
    cases = []
    for wanted, found in zip(gold, uncalibrated.pipe(doc.text for doc in gold), strict=True):
        starts = {sentence.tokens[0].start for sentence in wanted.sentences}
        decided = (sentence for sentence in found.sentences if sentence.confidence not in (None, 1))
        cases += [(sentence.confidence, sentence.tokens[0].start in starts) for sentence in decided]
    return {START: fit_logistic(*np.array(cases, float).T)} if cases else {}


def fit_logistic(probabilities: np.ndarray, right: np.ndarray) -> list[float]:
    inputs = np.column_stack((logit(probabilities), np.ones(len(right))))
    identity = np.array([1.0, 0.0])
    # Newton's method overshoots from a confident start, and not from zero.
    weights = np.zeros(2)
    for _ in range(25):
        fitted = calibrated(probabilities, *weights)
        gradient = inputs.T @ (fitted - right) + _PRIOR_STRENGTH * (weights - identity)
        curvature = (inputs.T * fitted * (1 - fitted)) @ inputs + _PRIOR_STRENGTH * np.eye(2)
        weights -= np.linalg.solve(curvature, gradient)
    return [round(weight, 4) for weight in weights.tolist()]
