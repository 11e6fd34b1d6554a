"""Training the accurate model, which then labels text for the fast one."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from khichdi.networks.adapted import (
    PAD,
    STYLES,
    AdaptedNetwork,
    load_pretrained,
    use_integers,
    word_pieces,
)
from khichdi.training.loop import Effort, Schedule, train, trained_weights
from khichdi.training.networks.batches import (
    ENGLISH,
    HINDI,
    NEITHER,
    Batches,
    Lexis,
    Respeller,
    Sample,
    chance,
)
from khichdi.training.networks.curriculum import LABELS, PARTS, curriculum
from khichdi.training.networks.encoded import Corpus
from khichdi.training.networks.objective import Objective

_EARLY_SHARES = {
    **{"hiencs": 0.3, "hiencs-decorated": 0.03, "hdtb-hinglish": 0.4, "hdtb": 0.04},
    **{"ewt": 0.14, "tweebank": 0.05, "lexnorm": 0.03},
}
_LATE_SHARES = {**_EARLY_SHARES, "hiencs": 1.5, "hiencs-decorated": 0.15}
# A batch's activations then stay in the processor's cache.
_LABELLING_TOKENS = 160


class Teacher:
    """The adapted network, beside the pieces of every string in the corpora."""

    def __init__(self, encoder: str, texts: list[str], lexis: Lexis, adapters: Path | None = None) -> None:
        """With trained `adapters` it is for labelling, and can learn no more."""
        pretrained, tokenizer = load_pretrained(encoder, lexis.device)
        self.network = AdaptedNetwork(pretrained, LABELS).to(lexis.device).eval()
        if adapters:
            self.network.freeze(safetensors.torch.load_file(adapters), tokenizer)
        else:
            use_integers(pretrained, tokenizer, trainable=True)
        self.lexis = lexis
        self.mask_piece: int = tokenizer.mask_token_id
        self.pieces = torch.from_numpy(word_pieces(tokenizer, texts)).to(lexis.device)

    def _objective(self, styles: Tensor) -> Objective:
        """`styles` has the style of each corpus that samples will come from."""
        network = self.network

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
            words = network.read(
                *(view.masked_fill(~sample.mask[..., None], PAD) for view in (typed, standard))
            )
            states: Tensor = network(words, sample.mask, styles[sample.corpora])
            return states

        return Objective(encode, network.heads, self.lexis)

    def fit(
        self, batches: Batches, respeller: Respeller, rounds: Sequence[Effort], checkpoints: Path
    ) -> dict[str, Tensor]:
        """Train round after round. The mean of their final weights is returned, as it beats any one."""
        styles = batches.per_corpus({name: STYLES.index(part.style) for name, part in PARTS.items()})
        objective = self._objective(styles)

        def run(number: int, effort: Effort) -> dict[str, Tensor]:
            samples = curriculum(batches, respeller, effort, {0.0: _EARLY_SHARES, 0.6: _LATE_SHARES})
            schedule = Schedule(effort.steps, rate=8e-4 if number else 1.2e-3)
            checkpoint = checkpoints / f"teacher-{number}.pt"
            train(self.network, lambda step: objective.loss(samples(step)), schedule, checkpoint=checkpoint)
            return trained_weights(self.network)

        ends = [run(number, effort) for number, effort in enumerate(rounds)]
        return {name: torch.stack([end[name] for end in ends]).mean(dim=0).half() for name in ends[0]}

    def label(self, corpus: Corpus) -> Corpus:
        """Label text in the conventions of HIENCS. Its guessed language tags make the second view."""
        style = torch.tensor([STYLES.index("hiencs")], device=self.lexis.device)
        return self._objective(style).label(corpus, _LABELLING_TOKENS)
