"""Training the accurate model, which then labels text for the fast one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from khichdi.models.runtime import Array
from khichdi.networks.adapted import PAD, STYLES, AdaptedNetwork, add_adapters, pack, read
from khichdi.training.batches import ENGLISH, HINDI, NEITHER, Batches, Lexis, Respeller, Sample, chance
from khichdi.training.corpora import PARTS
from khichdi.training.corpus import Corpus
from khichdi.training.loop import Schedule, train, trained_weights
from khichdi.training.objective import Objective

_ADAPTATION_SHARES = {"hinglish": 0.85, "spliced": 0.05, "hindi-as-hinglish": 0.1}
_EARLY_SHARES = {
    **{"hiencs": 0.10, "hiencs-decorated": 0.02, "hdtb-hinglish": 0.33, "hdtb": 0.12},
    **{"ewt": 0.23, "tweebank": 0.05, "lexnorm": 0.04, "hindi-as-hinglish": 0.11},
}
_LATE_SHARES = {**_EARLY_SHARES, "hiencs": 0.40, "hiencs-decorated": 0.06}
_LATE_FROM = 0.7
RATE = 1.2e-3


class Teacher:
    """A pretrained encoder beside the pieces of every string in the corpora."""

    def __init__(self, pretrained: Any, mask_piece: int, pieces: Array, lexis: Lexis) -> None:
        self.pretrained = pretrained
        self.lexis = lexis
        self.mask_piece = mask_piece
        self.pieces = torch.from_numpy(pieces).to(lexis.device)

    def adapt(
        self, batches: Batches, *, steps: int, batch_tokens: int, checkpoint: Path
    ) -> dict[str, Tensor]:
        """Adapters that fit the encoder to Hinglish as a masked language model."""
        encoder, head = self.pretrained.base_model, self.pretrained.lm_head.requires_grad_(False)
        add_adapters(encoder)
        # Most of the vocabulary is for other languages, and scoring it would cost as much as the encoder.
        used = self.pieces.unique().long()
        vectors, biases = head.decoder.weight[used], head.decoder.bias[used]
        samples = batches.mixture(_ADAPTATION_SHARES, batch_tokens)

        def loss_at(step: int) -> Tensor:
            sample = next(samples)
            ids, owners = pack([self.pieces[sample.forms].masked_fill(~sample.mask[..., None], PAD)])
            hidden = chance(ids, 0.2) & (owners >= 0)
            hidden[0, 1] = True
            places = hidden.nonzero(as_tuple=True)
            states = read(encoder, ids.masked_fill(hidden & chance(ids, 0.85), self.mask_piece))[places]
            logits = nn.functional.linear(
                head.layer_norm(nn.functional.gelu(head.dense(states))), vectors, biases
            )
            return nn.functional.cross_entropy(logits, torch.searchsorted(used, ids[places]))

        train(encoder, loss_at, Schedule(steps, RATE), checkpoint=checkpoint)
        return trained_weights(encoder)

    def objective(self, network: AdaptedNetwork, styles: Tensor) -> Objective:
        """`styles` has the style of each corpus that samples will come from."""

        def encode(sample: Sample) -> Tensor:
            language = self.lexis.language(sample)
            if network.training:
                # The second view rests on a guess at each word's language, or on none.
                mistaken = torch.where(language == HINDI, ENGLISH, HINDI)
                language = torch.where(chance(language, 0.06), mistaken, language)
                language = torch.full_like(language, NEITHER) if torch.rand(()) < 0.2 else language
            first_choice = self.lexis.options[language.clamp(min=0), sample.forms, 0]
            unchanged = (language == NEITHER) | (first_choice == self.lexis.keys[sample.forms])
            typed, standard = (
                self.pieces[sample.forms],
                self.pieces[torch.where(unchanged, sample.forms, first_choice)],
            )
            if network.training:
                blank = torch.full_like(typed[0, 0], PAD)
                blank[0] = self.mask_piece
                dropped = chance(language, 0.06)[..., None]
                typed, standard = torch.where(dropped, blank, typed), torch.where(dropped, blank, standard)
            states: Tensor = network(typed, standard, sample.mask, styles[sample.corpora])
            return states

        return Objective(encode, network.heads, self.lexis)

    def fit(
        self,
        network: AdaptedNetwork,
        batches: Batches,
        respeller: Respeller,
        *,
        steps: int,
        batch_tokens: int,
        checkpoint: Path,
    ) -> None:
        styles = batches.per_corpus({name: STYLES.index(part.style) for name, part in PARTS.items()})
        rates = batches.per_corpus({name: part.respelled for name, part in PARTS.items()})
        objective = self.objective(network, styles)
        early, late = (batches.mixture(shares, batch_tokens) for shares in (_EARLY_SHARES, _LATE_SHARES))

        def loss_at(step: int) -> Tensor:
            return objective.loss(respeller(next(late if step >= _LATE_FROM * steps else early), rates))

        train(network, loss_at, Schedule(steps, RATE), checkpoint=checkpoint)

    def label(
        self, network: AdaptedNetwork, corpus: Corpus, style: str, batch_tokens: int, *, mixed: bool
    ) -> Corpus:
        """Fill in a corpus's labels. `mixed` text is first read as typed, to find each word's language."""
        objective = self.objective(network, torch.tensor([STYLES.index(style)], device=self.lexis.device))
        if mixed:
            corpus = replace(corpus, labels=objective.label(corpus, batch_tokens).labels)
        return objective.label(corpus, batch_tokens)
