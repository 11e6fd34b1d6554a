"""The teacher: its encoder reads each text once, and all that it learns or labels after that is cheap."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from khichdi.doc import Doc
from khichdi.fields import START
from khichdi.networks.adapted import STYLES, AdaptedNetwork, PostLayers
from khichdi.networks.reader import Reader
from khichdi.pipeline import Pipeline
from khichdi.training.loop import Effort, Schedule, train
from khichdi.training.networks.batches import Batches, Lexis, Sample, chance
from khichdi.training.networks.encoded import Corpus
from khichdi.training.networks.objective import Objective

POST_SHARES = {"posts": 0.85, "hiencs": 0.15}
_WORD_DROPOUT = 0.03
_LABELLING_TOKENS = 2000
# Users with their own tokens often give a whole post as one sentence, as HIENCS does.
_UNDIVIDED_SHARE, _LONGEST_UNDIVIDED = 0.55, 32


def read_corpus(reader: Reader, draft: Pipeline, corpus: Corpus, texts: list[str]) -> Tensor:
    """The encoder's states for each token. The draft's norms make its second view."""
    forms = [texts[number] for number in corpus.forms.tolist()]
    docs = (Doc.from_words([forms[start:end]]) for start, end in pairwise(corpus.bounds.tolist()))
    norms = [
        token.norm or token.form for doc in draft.annotate(docs, fields=["norm"]) for token in doc.tokens
    ]
    return torch.cat([words.half().cpu() for words in reader.read(forms, norms, corpus.bounds.tolist())])


def fit_post_layers(
    layers: PostLayers,
    read: Mapping[str, tuple[Corpus, Tensor]],
    lexis: Lexis,
    effort: Effort,
    checkpoint: Path,
) -> None:
    """`read` has each corpus with its states."""
    batches = Batches({name: corpus for name, (corpus, _) in read.items()}, lexis.device)
    samples: Iterator[Sample] = batches.mixture(POST_SHARES, effort.batch)
    objective = _post_objective(layers, torch.cat([states for _, states in read.values()]), lexis)
    schedule = Schedule(effort.steps, rate=1e-3, weight_decay=0.1)
    train(layers, lambda _: objective.loss(next(samples)), schedule, checkpoint=checkpoint)


def label(
    corpus: Corpus, states: Tensor, layers: PostLayers, parser: AdaptedNetwork, draft: Objective
) -> Corpus:
    """The corpus with the teacher's answers, in HIENCS's conventions, for the labels that it lacks."""
    lexis = draft.lexis
    corpus = _post_objective(layers, states, lexis).label(corpus, _LABELLING_TOKENS, draft)
    corpus.weights[START][corpus.bounds[:-1]] = 0
    lengths = np.diff(corpus.bounds)
    divided = (np.random.default_rng(0).random(len(corpus)) > _UNDIVIDED_SHARE) | (
        lengths > _LONGEST_UNDIVIDED
    )
    starts = (corpus.labels[START][:, 0] == 1) & np.repeat(divided, lengths)
    starts[corpus.bounds[:-1]] = True
    firsts = np.flatnonzero(starts)

    style = torch.tensor([STYLES.index("hiencs")], device=lexis.device)
    words = _words_of(states, lexis)
    objective = Objective(
        lambda sample: parser(parser.narrow(words(sample)), sample.mask, style), parser.heads, lexis
    )
    sentences = replace(
        corpus, bounds=np.append(firsts, len(starts)), sentences=np.zeros_like(corpus.sentences)
    )
    parsed = objective.label(sentences, _LABELLING_TOKENS)

    sentence_of, passage_start = np.cumsum(starts) - 1, np.repeat(corpus.bounds[:-1], lengths)
    parsed.labels["head"] += (firsts[sentence_of] - passage_start)[:, None].astype(np.int16)
    within_passage = (sentence_of - sentence_of[passage_start]).astype(np.uint8)
    return replace(parsed, bounds=corpus.bounds, sentences=within_passage)


def _words_of(states: Tensor, lexis: Lexis) -> Callable[[Sample], Tensor]:
    return lambda sample: states[sample.tokens.cpu()].to(lexis.device).float()


def _post_objective(layers: PostLayers, states: Tensor, lexis: Lexis) -> Objective:
    words = _words_of(states, lexis)

    def encode(sample: Sample) -> Tensor:
        kept = ~chance(sample.forms, _WORD_DROPOUT * layers.training)
        encoded: Tensor = layers(words(sample) * kept[..., None], sample.mask)
        return encoded

    return Objective(encode, layers.heads, lexis)
