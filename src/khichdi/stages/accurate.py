"""The accurate model's stage: adapters and heads over XLM-R large, run by PyTorch."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np

from khichdi.errors import ModelError
from khichdi.networks.features import Shape, Types
from khichdi.normalize.candidates import key_of
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.stages.fast import NetworkStage
from khichdi.stages.kinds import build_stages
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder

try:
    import safetensors.torch
    import torch
    from torch.nn.utils.rnn import pad_sequence

    from khichdi.networks.adapted import (
        PAD,
        AdaptedNetwork,
        load_pretrained,
        word_pieces,
    )
    from khichdi.networks.device import best_device, has_int8
except ImportError as error:
    raise ModelError(
        f'the accurate model needs {error.name}; in Khichdi\'s folder, run pip install ".[accurate]"'
    ) from error

ADAPTERS = "adapters.safetensors"
_WORDS_AT_ONCE = 128


class AccurateStage(NetworkStage):
    """`draft` is the fast model beside this one, whose tags and spelling tables make the second view."""

    def __init__(
        self,
        folder: ModelFolder,
        *,
        labels: Mapping[str, Sequence[str]],
        calibration: Mapping[str, Sequence[float]],
        decoding: str,
        encoder: str,
        draft: str,
    ) -> None:
        draft_folder = ModelFolder.open(folder.path / draft)
        (self._draft,) = build_stages(draft_folder)
        assert isinstance(self._draft, NetworkStage)
        super().__init__(
            draft_folder, Decisions(labels, calibration, self._draft.decisions.candidates), decoding
        )
        weights = safetensors.torch.load(folder.read(ADAPTERS))
        self.device = best_device()
        pretrained, self._tokenizer = load_pretrained(encoder, self.device)
        self.network = AdaptedNetwork(pretrained, labels).to(self.device).eval()
        if not self.network.fits(weights):
            raise ModelError(f"{encoder}: not the encoder that {folder.path} was trained on")
        self.network.freeze(weights, self._tokenizer)
        self._tokenizer_lock = threading.Lock()

    def score(self, batch: Batch, types: Types, type_of: Array) -> NetworkScores:
        forms = np.array(batch.forms, object)
        shapes = types.shapes[type_of]
        for start, end in pairwise(batch.bounds):
            # The encoder hardly knows words in capitals, so a sentence in them is read in lower case.
            if (shapes[start:end] == Shape.UPPER).sum() > 2 * (shapes[start:end] == Shape.LOWER).sum() + 1:
                forms[start:end] = list(map(key_of, forms[start:end]))
        views = [forms.tolist(), self._standard_view(batch, types, type_of, forms.copy())]
        with self._tokenizer_lock:
            typed, standard = (
                torch.from_numpy(word_pieces(self._tokenizer, view)).to(self.device) for view in views
            )
        return _AccurateScores(self, batch.bounds, typed, standard)

    def _standard_view(self, batch: Batch, types: Types, type_of: Array, forms: Array) -> list[str]:
        """Each word's likeliest spelling out of context, in the language that the fast model gives it."""
        draft = Batch(
            batch.forms, batch.bounds, {"lang": batch.columns["lang"]} if "lang" in batch.columns else {}
        )
        self._draft(draft, frozenset({"lang"}))
        assert self.decisions.candidates
        keys = np.array(types.keys, object)[type_of]
        for language, table in self.decisions.candidates.spellings.items():
            tagged = np.array(draft.columns["lang"], object) == language
            tokens = np.flatnonzero(tagged & (types.shapes[type_of] <= Shape.MIXED))
            words = table.options(keys[tokens].tolist(), types.rows[language][type_of[tokens]]).words[:, 0]
            forms[tokens] = np.where(words == keys[tokens], forms[tokens], words)
        view: list[str] = forms.tolist()
        return view


def _read(stage: AccurateStage, spans: list[tuple[int, int]], *views: torch.Tensor) -> Iterator[torch.Tensor]:
    """The encoder's reading of each sentence."""
    words_at_once = _WORDS_AT_ONCE if has_int8(stage.device) else 1
    for _, grouped in groupby(spans, key=lambda span: span[0] // words_at_once):
        group = list(grouped)
        padded = (pad_sequence([view[start:end] for start, end in group], True, PAD) for view in views)
        for words, (start, end) in zip(stage.network.read(*padded), group, strict=True):
            yield words[: end - start]


class _AccurateScores:
    """Sentences share only integer products. In floating point, its neighbours would change one's answer."""

    def __init__(
        self, stage: AccurateStage, bounds: list[int], typed: torch.Tensor, standard: torch.Tensor
    ) -> None:
        self._heads = stage.network.heads
        self._spans = list(pairwise(bounds))
        self._states, self._arcs = [], []
        columns = []
        style = torch.zeros(1, dtype=torch.long, device=stage.device)
        with torch.inference_mode():
            for words in _read(stage, self._spans, typed, standard):
                mask = torch.ones(1, len(words), dtype=torch.bool, device=stage.device)
                states = stage.network(words[None], mask, style)
                logits = self._heads(states, mask)
                self._states.append(states[0])
                self._arcs.append(logits.arcs.log_softmax(dim=2).cpu().numpy())
                columns.append(
                    (logits.lang.log_softmax(dim=2), logits.upos.log_softmax(dim=2), logits.queries)
                )
        self.lang, self.upos, self.queries = (
            torch.cat(c, dim=1)[0].cpu().numpy() for c in zip(*columns, strict=True)
        )
        self.class_vectors = self._heads.class_table().cpu().numpy()

    def arcs(self) -> Iterator[tuple[Array, Array]]:
        return ((np.arange(*span)[None], arcs) for span, arcs in zip(self._spans, self._arcs, strict=True))

    @torch.inference_mode()
    def relations(self, words: Array, heads: Array) -> Array:
        states = torch.cat(self._states)
        # One arc at a time, as a product's rounding depends on its size.
        scores = [
            self._heads.relations(states[word], states[head]) for word, head in zip(words, heads, strict=True)
        ]
        return torch.stack(scores).cpu().numpy()
