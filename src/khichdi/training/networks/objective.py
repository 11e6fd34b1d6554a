"""What the networks are trained to do, and how a trained one labels a corpus."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from khichdi.fields import START
from khichdi.networks.device import autocast
from khichdi.networks.layers import Heads, Taggers
from khichdi.normalize.options import Kind
from khichdi.training.networks.batches import Batches, Lexis, Sample
from khichdi.training.networks.encoded import ANSWERS, CERTAIN, UNKNOWN, Corpus

_IMPOSSIBLE = -1e4
# These have far fewer hard cases than parsing has, and would be neglected.
_TASK_WEIGHTS = {"norm": 2.0, START: 3.0}
# How much a second network counts in labelling. Only the small one knows the word lists.
ADVICE_SHARES = {"lang": 0.3, "entity": 0.35}


@dataclass(frozen=True)
class Objective:
    """The tasks are those that `heads` has layers for."""

    encode: Callable[[Sample], Tensor]
    heads: Taggers
    lexis: Lexis

    def loss(self, sample: Sample) -> Tensor:
        """Cross-entropy on each task's weighted answers, and on the norm where it is among the readings."""
        states = self.encode(sample)
        likelihood = states.new_zeros((), dtype=torch.float)
        for task, tokens, logits in self._logits(sample, states, only_labelled=True):
            scores = logits.log_softmax(dim=1)
            answers = scores.gather(1, sample.labels[task][tokens])
            likelihood = (
                likelihood
                + _TASK_WEIGHTS.get(task, 1) * (answers * sample.weights[task][tokens]).sum() / CERTAIN
            )
            if task == "lang":
                bits = sample.languages[tokens, None] >> torch.arange(scores.shape[1], device=scores.device)
                likelihood = likelihood + _any_of(scores, bits % 2 == 1)
        if self._normalises:
            has_choice = (self.lexis.priors[sample.forms, 1:] > -torch.inf).any(dim=2)
            tokens = has_choice & (sample.norms != UNKNOWN)
            scores = self._reading_scores(states[tokens], sample.forms[tokens]).log_softmax(dim=1)
            likelihood = likelihood + _TASK_WEIGHTS["norm"] * _any_of(
                scores, self._right_readings(sample, tokens)
            )
        return -likelihood / sample.mask.sum()

    @torch.no_grad()
    def label(self, corpus: Corpus, batch_tokens: int, adviser: "Objective | None" = None) -> Corpus:
        """The corpus with the network's answers in place of the labels that it lacks."""
        result = deepcopy(corpus)
        for sample in Batches({"": corpus}, self.lexis.device).in_order(batch_tokens):
            with autocast(self.lexis.device):
                self._answer(sample, adviser)
            places = sample.tokens.cpu().numpy()
            result.norms[places] = sample.norms.cpu().numpy()
            for task in result.labels:
                result.labels[task][places] = sample.labels[task].cpu().numpy()
                result.weights[task][places] = sample.weights[task].cpu().numpy()
        return result

    @property
    def _normalises(self) -> bool:
        return isinstance(self.heads, Heads) and self.heads.has_readings

    def _logits(
        self, sample: Sample, states: Tensor, *, only_labelled: bool
    ) -> Iterator[tuple[str, Tensor, Tensor]]:
        """Each task, the tokens [b, n] that it is scored on, and their logits [tokens, labels]."""

        def chosen(task: str) -> Tensor:
            if not only_labelled:
                return ~sample.knows(task)
            return sample.knows(task) | (sample.languages > 0) if task == "lang" else sample.knows(task)

        for task in self.heads.tasks:
            tokens = chosen(task)
            yield task, tokens, self.heads.tag(task, states[tokens])
        if isinstance(self.heads, Heads):
            apart = sample.sentences[:, :, None] != sample.sentences[:, None, :]
            tokens = chosen("head")
            yield "head", tokens, (self.heads.arcs(states, sample.mask) + apart * _IMPOSSIBLE)[tokens]
            # In labelling, the heads have been filled in by now. The root's relation is fixed by rule.
            heads = sample.best("head")
            tokens = chosen("deprel") & (heads != torch.arange(heads.shape[1], device=heads.device))
            governors = states.gather(1, heads[:, :, None].expand_as(states))
            yield "deprel", tokens, self.heads.relations(states[tokens], governors[tokens])

    def _answer(self, sample: Sample, adviser: "Objective | None") -> None:
        states = self.encode(sample)
        advice = adviser.encode(sample) if adviser else None
        for task, tokens, logits in self._logits(sample, states, only_labelled=False):
            if adviser and advice is not None and task in ADVICE_SHARES:
                logits = logits.lerp(adviser.heads.tag(task, advice[tokens]), ADVICE_SHARES[task])
            if task == "lang":
                allowed = sample.languages[tokens, None]
                ruled_out = (allowed > 0) & (
                    (allowed >> torch.arange(logits.shape[1], device=logits.device)) % 2 == 0
                )
                logits = logits + ruled_out * _IMPOSSIBLE
            probabilities, answers = logits.softmax(dim=1).topk(min(ANSWERS, logits.shape[1]))
            padding = (0, ANSWERS - answers.shape[1])
            sample.labels[task][tokens] = torch.nn.functional.pad(answers, padding)
            sample.weights[task][tokens] = (
                torch.nn.functional.pad(probabilities * CERTAIN, padding).round().byte()
            )
        if self._normalises:
            tokens = sample.norms == UNKNOWN
            forms, kinds = sample.forms[tokens], self.lexis.kinds[sample.forms[tokens]]
            agrees = (kinds == Kind.HINDI) == self.lexis.is_hindi(sample)[tokens, None]
            agrees &= (kinds != Kind.REPAIR) | self.lexis.is_english(sample)[tokens, None]
            scores, places = (self._reading_scores(states[tokens], forms) + ~agrees * _IMPOSSIBLE).max(dim=1)
            norms = self.lexis.options[forms, places].long()
            sample.norms[tokens] = norms.masked_fill(
                (norms == self.lexis.unspelled) | (scores < _IMPOSSIBLE / 2), UNKNOWN
            )

    def _reading_scores(self, states: Tensor, forms: Tensor) -> Tensor:
        assert isinstance(self.heads, Heads)
        priors = self.lexis.priors[forms].float()
        tokens, places = (priors > -torch.inf).nonzero(as_tuple=True)
        context = self.heads.context(
            self.heads.query(states)[tokens], self.lexis.vectors[forms[tokens], places]
        )
        return priors.clamp(min=_IMPOSSIBLE).index_put((tokens, places), context, accumulate=True)

    def _right_readings(self, sample: Sample, tokens: Tensor) -> Tensor:
        """[tokens, places]. A Hindi word that is not among them is the speller's to find."""
        lexis, forms = self.lexis, sample.forms[tokens]
        options, offered = lexis.options[forms], lexis.priors[forms] > -torch.inf
        right = offered & (lexis.variants[options] == lexis.variants[sample.norms[tokens], None])
        is_missing = ~right.any(dim=1) & lexis.is_hindi(sample)[tokens]
        return right | (offered & (options == lexis.unspelled) & is_missing[:, None])


def _any_of(scores: Tensor, right: Tensor) -> Tensor:
    """The log-likelihood of being among the right answers, over the rows that have any."""
    return (scores.masked_fill(~right, _IMPOSSIBLE).logsumexp(dim=1) * right.any(dim=1)).sum()


def unlabelled(corpus: Corpus) -> Corpus:
    weights = {task: np.zeros_like(values) for task, values in corpus.weights.items()}
    return replace(
        corpus,
        norms=np.full_like(corpus.norms, UNKNOWN),
        languages=np.zeros_like(corpus.languages),
        weights=weights,
    )


def agreement(gold: Corpus, predicted: Corpus) -> dict[str, float]:
    """Percentages for watching training. Unlike the pipeline's, these heads are not decoded as trees."""
    right = {task: labels[:, 0] == predicted.labels[task][:, 0] for task, labels in gold.labels.items()}
    known = {task: weights[:, 0] > 0 for task, weights in gold.weights.items()}
    right["deprel"] = right["head"] & (right["deprel"] | ~known["deprel"])
    known["deprel"] = known["head"]
    return {
        task: round(100 * float(right[task][known[task]].mean()), 2) for task in right if known[task].any()
    }
