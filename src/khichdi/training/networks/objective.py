"""What both networks are trained to do, and how a trained one labels a corpus."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from khichdi.networks.device import autocast
from khichdi.networks.layers import Heads
from khichdi.storage.arrays import Array
from khichdi.training.networks.batches import HINDI, NEITHER, Batches, Lexis, Sample
from khichdi.training.networks.encoded import ANSWERS, CERTAIN, DEPREL, HEAD, LANG, UPOS, Corpus

_IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class Objective:
    encode: Callable[[Sample], Tensor]
    heads: Heads
    lexis: Lexis

    def loss(self, sample: Sample, not_hindi: Tensor | None = None) -> Tensor:
        """Cross-entropy on each task's weighted answers, and on the norm where it is a candidate.

        `not_hindi` [b, n] marks words that may have any language tag but that one.
        """
        states = self.encode(sample)
        logits = self.heads(states, sample.mask)
        relations = self._relations(states, sample.labels[:, :, HEAD, 0])
        scores = {LANG: logits.lang, UPOS: logits.upos, HEAD: logits.arcs, DEPREL: relations}
        answers = [
            scores[task].log_softmax(dim=2).gather(2, sample.labels[:, :, task]) for task in sorted(scores)
        ]
        likelihood = (torch.stack(answers, dim=2) * sample.weights).sum() / CERTAIN
        if not_hindi is not None:
            tags = logits.lang[not_hindi].log_softmax(dim=1)
            likelihood += tags[:, self.lexis.language_of_tag != HINDI].logsumexp(dim=1).sum()

        spellings, _, right = self._spellings(sample, logits.queries)
        spelled = spellings.log_softmax(dim=2).masked_fill(~right, _IMPOSSIBLE).logsumexp(dim=2)
        return -(likelihood + (spelled * right.any(dim=2)).sum()) / sample.mask.sum()

    @torch.no_grad()
    def label(self, corpus: Corpus, batch_tokens: int) -> Corpus:
        """The corpus with the network's answers in place of the labels that it lacks."""
        labels, weights, norms = (
            torch.tensor(array, device=self.lexis.device)
            for array in (corpus.labels, corpus.weights, corpus.norms)
        )
        for sample in Batches({"": corpus}, self.lexis.device).in_order(batch_tokens):
            with autocast(self.lexis.device):
                answered = self._answer(sample)
            labels[sample.tokens], weights[sample.tokens] = answered.labels.to(labels.dtype), answered.weights
            norms[sample.tokens] = answered.norms
        return Corpus(
            corpus.bounds, corpus.forms, norms.cpu().numpy(), labels.cpu().numpy(), weights.cpu().numpy()
        )

    def _answer(self, sample: Sample) -> Sample:
        states = self.encode(sample)
        logits = self.heads(states, sample.mask)
        relations = self._relations(states, logits.arcs.argmax(dim=2))
        labels, weights = torch.zeros_like(sample.labels), torch.zeros_like(sample.weights)
        for task, scores in (
            (LANG, logits.lang),
            (UPOS, logits.upos),
            (HEAD, logits.arcs),
            (DEPREL, relations),
        ):
            count = min(ANSWERS, scores.shape[2])
            probabilities, labels[:, :, task, :count] = scores.softmax(dim=2).topk(count)
            weights[:, :, task, :count] = (probabilities * CERTAIN).round()
        # The root's relation is fixed by rule, and never learned.
        weights[:, :, DEPREL] *= (
            labels[:, :, HEAD, :1] != torch.arange(labels.shape[1], device=labels.device)[:, None]
        )
        known = sample.weights[:, :, :, :1] > 0
        sample = sample._replace(
            labels=torch.where(known, sample.labels, labels),
            weights=torch.where(known, sample.weights, weights),
        )
        spellings, options, right = self._spellings(sample, logits.queries)
        chosen = options.gather(2, spellings.argmax(dim=2, keepdim=True))[:, :, 0]
        chosen = chosen.masked_fill(self.lexis.language(sample) == NEITHER, -1)
        return sample._replace(norms=torch.where(right.any(dim=2), sample.norms, chosen))

    def _relations(self, states: Tensor, heads: Tensor) -> Tensor:
        return self.heads.relations(states, states.gather(1, heads[:, :, None].expand_as(states)))

    def _spellings(self, sample: Sample, queries: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each word's candidates [b, n, OPTIONS]: their scores, their strings, and which are its norm."""
        lexis = self.lexis
        language = lexis.language(sample)
        row = (language.clamp(min=0), sample.forms)
        priors, options = lexis.priors[row].float(), lexis.options[row]
        scores = priors.clamp(min=_IMPOSSIBLE) + self.heads.spellings(queries, row[0], lexis.classes[row])
        right = (lexis.variants[options] == lexis.variants[sample.norms][:, :, None]) & priors.isfinite()
        return scores, options, right & ((sample.norms >= 0) & (language != NEITHER))[:, :, None]


def unlabelled(corpus: Corpus, language: int | Array = 0) -> Corpus:
    """The corpus with no labels, but a guess at its words' language tags."""
    labels = np.zeros_like(corpus.labels)
    labels[:, LANG, 0] = language
    return Corpus(
        corpus.bounds, corpus.forms, np.full_like(corpus.norms, -1), labels, np.zeros_like(corpus.weights)
    )


def agreement(gold: Corpus, predicted: Corpus) -> dict[str, float]:
    """Percentages for watching training. Unlike the pipeline's, these heads are not decoded as trees."""
    right = gold.labels[:, :, 0] == predicted.labels[:, :, 0]
    related = right[:, DEPREL] | (gold.weights[:, DEPREL, 0] == 0)
    right[:, DEPREL] = right[:, HEAD] & related
    known = gold.weights[:, [LANG, UPOS, HEAD, HEAD], 0].T > 0
    columns = zip(("lang", "upos", "uas", "las"), right.T, known, strict=True)
    return {
        name: round(100 * float(column[given].mean()), 2) for name, column, given in columns if given.any()
    }
