"""Fitting each confidence to how often it is right (Platt 1999)."""

import numpy as np

from khichdi.doc import Confidence, Doc
from khichdi.pipeline import Pipeline
from khichdi.stages.decisions import calibrated, logit

# How many tokens' worth of evidence holds a fit to the identity, so that a tiny sample cannot mislead it.
_PRIOR_STRENGTH = 2.0


def fit_calibration(uncalibrated: Pipeline, gold: list[Doc]) -> dict[str, list[float]]:
    """Each field's slope and intercept, by logistic regression on the logit of its raw probability."""
    wanted = [token for doc in gold for token in doc.tokens]
    given = [token for doc in uncalibrated.annotate(gold) for token in doc.tokens]
    calibration = {}
    for field in Confidence._fields:
        cases = [
            (probability, getattr(answer, field) == getattr(token, field))
            for token, answer in zip(wanted, given, strict=True)
            # Exactly 1 marks what a rule decided.
            if (probability := getattr(answer.confidence, field)) not in (None, 1)
            and getattr(token, field) is not None
        ]
        if cases:
            probabilities, right = np.array(cases, float).T
            calibration[field] = fit_logistic(probabilities, right)
    return calibration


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
