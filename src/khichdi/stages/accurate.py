"""The accurate model's stage: layers over XLM-R large, with the fast model's second opinion."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from khichdi.errors import ModelError
from khichdi.fields import Field
from khichdi.normalize.evidence import log_softmax
from khichdi.stage import Batch
from khichdi.stages.decisions import EVERY_TOKEN, NetworkScores
from khichdi.stages.kinds import build_stages
from khichdi.stages.rivals import Tokens
from khichdi.stages.scoring import ScoringStage
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder

try:
    import safetensors.torch
    import torch

    from khichdi.networks.adapted import POST_TASKS, PostLayers
    from khichdi.networks.reader import Reader
except ImportError as error:
    raise ModelError(
        f'the accurate model needs {error.name}; in Khichdi\'s folder, run pip install ".[accurate]"'
    ) from error

ADAPTERS, POST_LAYERS = "adapters.safetensors", "posts.safetensors"


class AccurateStage(ScoringStage):
    """`draft` is the fast model beside this one. Its norms make the encoder's second view.

    `draft_shares` is how much its scores count in each task. It alone scores those that have no layer here.
    """

    def __init__(
        self,
        folder: ModelFolder,
        *,
        encoder: str,
        draft: str,
        encoder_checksum: str | None = None,
        draft_shares: Mapping[str, float] | None = None,
        **options: Any,
    ) -> None:
        draft_folder = ModelFolder.open(folder.path / draft)
        (stage,) = build_stages(draft_folder)
        assert isinstance(stage, ScoringStage)
        if stage.decisions.labels != options["labels"]:
            raise ModelError(f"{draft_folder.path}: not the fast model that {folder.path} was built with")
        super().__init__(draft_folder, stage.readings, **options)
        self._draft, self.draft_shares = stage, draft_shares or {}
        labels = self.decisions.labels
        has_post_layers = POST_LAYERS in folder.manifest["files"]
        # In format 1 the parser's layers also tag languages.
        tasks = ("upos", "deprel") if has_post_layers else ("lang", "upos", "deprel")
        weights = safetensors.torch.load(folder.read(ADAPTERS))
        self.reader = Reader(encoder, {task: labels[task] for task in tasks}, weights, encoder_checksum)
        self.post_layers = None
        if has_post_layers:
            self.post_layers = PostLayers(self.reader.hidden_size, labels).to(self.reader.device).eval()
            self.post_layers.load_state_dict(safetensors.torch.load(folder.read(POST_LAYERS)))
        elif stage.words:
            stage.words = replace(stage.words, weights={"prior": 1.0})  # its second view had no context

    def score(self, tokens: Tokens) -> NetworkScores:
        batch, draft = tokens.batch, self._draft.score(tokens)
        given: dict[Field, list[Any]] = {
            field: column for field, column in batch.columns.items() if field in ("lang", "norm")
        }
        drafted = Batch(batch.forms, batch.passages or batch.bounds, given)
        self._draft.decide(tokens._replace(batch=drafted), draft, frozenset({"norm"}))
        return _AccurateScores(self, batch, drafted, draft)


class _AccurateScores:
    """Passages share only integer products. In floating point, its neighbours would change one's answer."""

    @torch.inference_mode()
    def __init__(self, stage: AccurateStage, batch: Batch, drafted: Batch, draft: NetworkScores) -> None:
        self._batch, self._draft, self._network = batch, draft, stage.reader.network
        self._shares = stage.draft_shares
        narrowed, tagged = [], []
        for words in stage.reader.read(batch.forms, drafted.columns["norm"], drafted.bounds):
            narrowed.append(self._network.narrow(words))
            if layers := stage.post_layers:
                states = layers(words[None], _whole(words))[0]
                tagged.append([layers.heads.tag(task, states).cpu().numpy() for task in POST_TASKS])
        self._words = torch.cat(narrowed)
        self._logits = dict(zip(POST_TASKS, map(np.concatenate, zip(*tagged, strict=True)), strict=False))

    @cached_property
    @torch.inference_mode()
    def _sentences(self) -> list[torch.Tensor]:
        """The parser's states. They are first asked for once the sentences have been found."""
        style = torch.zeros(1, dtype=torch.long, device=self._words.device)
        sentences = (self._words[start:end] for start, end in pairwise(self._batch.bounds))
        return [self._network(words[None], _whole(words), style)[0] for words in sentences]

    @torch.inference_mode()
    def tag(self, task: str, tokens: slice | Array = EVERY_TOKEN) -> Array:
        heads = self._network.heads
        if task not in self._logits and task in heads.tasks:
            self._logits[task] = (
                torch.cat([heads.tag(task, states) for states in self._sentences]).cpu().numpy()
            )
        if task not in self._logits:
            return self._draft.tag(task, tokens)
        return self._blend(task, self._logits[task][tokens], self._draft.tag(task, tokens))

    def context(self, tokens: Array, rows: Array) -> Array:
        return self._draft.context(tokens, rows)

    @torch.inference_mode()
    def arcs(self) -> Iterator[tuple[Array, Array]]:
        starting_at = dict(zip(self._batch.bounds, self._sentences, strict=False))
        for group, drafts in self._draft.arcs():
            sentences = (starting_at[start] for start in group[:, 0].tolist())
            own = torch.cat([self._network.heads.arcs(states[None], _whole(states)) for states in sentences])
            rows = (-1, group.shape[1])
            yield (
                group,
                self._blend("head", own.cpu().numpy().reshape(rows), drafts.reshape(rows)).reshape(own.shape),
            )

    @torch.inference_mode()
    def relations(self, words: Array, heads: Array) -> Array:
        states, layers = torch.cat(self._sentences), self._network.heads
        # One arc at a time, as a product's rounding depends on its size.
        own = [layers.relations(states[word], states[head]) for word, head in zip(words, heads, strict=True)]
        return self._blend("deprel", torch.stack(own).cpu().numpy(), self._draft.relations(words, heads))

    def _blend(self, task: str, own: Array, draft: Array) -> Array:
        share = self._shares.get(task, 0.0)
        return log_softmax((1 - share) * own + share * draft)


def _whole(words: torch.Tensor) -> torch.Tensor:
    """The mask of one sentence with no padding."""
    return torch.ones(1, len(words), dtype=torch.bool, device=words.device)
