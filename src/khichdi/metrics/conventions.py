"""Bringing two analyses to the same conventions, so that only errors count as errors."""

from dataclasses import replace

from khichdi.fields import Conventions
from khichdi.grammar.conventions import standard
from khichdi.metrics.alignment import Analysis

# With fewer of its verbs' nominal modifiers as nmod, a corpus has slips and not a convention.
_LEAST_SHARE = 0.05
_LEAST_RATIO = 10


def in_standard_ud(analysis: Analysis) -> Analysis:
    tokens = [token for start, end in analysis.sentences for token in standard(analysis.tokens[start:end])]
    return replace(analysis, tokens=tokens)


def common_conventions(gold: Analysis, system: Analysis) -> Conventions:
    """Standard UD, if a verb's nominal modifier is often nmod on one side and hardly ever on the other."""
    ours, theirs = _nmod_share(gold), _nmod_share(system)
    if ours is None or theirs is None:
        return "treebank"
    low, high = sorted([ours, theirs])
    differ = high >= max(_LEAST_SHARE, _LEAST_RATIO * low)
    return "ud" if differ else "treebank"


def _nmod_share(analysis: Analysis) -> float | None:
    verbs = {index for index, token in enumerate(analysis.tokens) if token.upos == "VERB"}
    relations = [
        token.deprel
        for token, head in zip(analysis.tokens, analysis.heads, strict=True)
        if token.deprel in ("nmod", "obl") and head in verbs
    ]
    return relations.count("nmod") / len(relations) if relations else None
