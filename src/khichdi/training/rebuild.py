"""Rebuilding the shipped models from a data folder, step by step. A finished step is never repeated."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path

import safetensors.torch
import torch

from khichdi.languages import PAIR
from khichdi.networks.adapted import ENCODER
from khichdi.networks.device import best_device
from khichdi.networks.features import Types
from khichdi.networks.small import Size, SmallNetwork
from khichdi.normalize.candidates import Candidates
from khichdi.normalize.speller import Speller
from khichdi.stages.accurate import ADAPTERS
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import doc_of, hold_out, read_treebank
from khichdi.training.data.vocabulary import Vocabulary
from khichdi.training.loop import Effort
from khichdi.training.networks.batches import Batches, Lexis, Respeller, Shares
from khichdi.training.networks.curriculum import CHECKS, LABELS, PARTS, write_corpora
from khichdi.training.networks.encoded import LANG, Corpus, Respellings, Strings
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.objective import Objective, agreement, unlabelled
from khichdi.training.networks.student import DRAFT_SHARES, TAUGHT_SHARES, fit_student, student_objective
from khichdi.training.networks.teacher import Teacher
from khichdi.training.release import LICENCE, release
from khichdi.training.scorecard import scorecard
from khichdi.training.spelling import language_models
from khichdi.training.spelling.encoder_decoders import export_speller, train_speller
from khichdi.training.spelling.tables import write_spellings
from khichdi.training.spelling.word_pairs import speller_pairs

log = logging.getLogger(__name__)


_SHARD_TOKENS = 25_000


@dataclass(frozen=True)
class Recipe:
    """How much of everything. The defaults made the shipped models, and are sized for two processor cores."""

    encoder: str = ENCODER
    synthetic_pairs: int = 800_000
    corpus_tokens: int = 1_000_000
    spellers: Mapping[str, Effort] = field(
        default_factory=lambda: {"hi": Effort(6000, 256), "en": Effort(1200, 256)}
    )
    draft: Effort = field(default=Effort(9000, 2000))
    teacher_rounds: tuple[Effort, ...] = (Effort(680, 280), Effort(1500, 280))
    student: Effort = field(default=Effort(7500, 3000))
    size: Size = field(default_factory=Size)
    compiled: bool = True  # whether the student's blocks train through torch.compile


QUICK = Recipe(
    synthetic_pairs=2000,
    corpus_tokens=2000,
    spellers=dict.fromkeys(PAIR, Effort(20, 64)),
    draft=Effort(10, 500),
    teacher_rounds=(Effort(2, 100), Effort(2, 100)),
    student=Effort(20, 500),
    size=Size(table_rows=2000, word_width=32, width=32, attention_width=16, blocks=1),
    compiled=False,
)

_DESCRIPTIONS = {
    "fast": (
        "Language tags, norms, POS tags and dependency trees for Hindi-English text, from a small 8-bit "
        "network. It learned from the treebanks and from text that the accurate model labelled."
    ),
    "accurate": (
        "Language tags, norms, POS tags and dependency trees for Hindi-English text, from low-rank adapters "
        "and output layers over {encoder} (Conneau et al. 2020), which is not included. It uses the "
        "spelling tables and language tags of the fast model beside it."
    ),
}


class Rebuild:
    """Writes `fast` and `accurate` under `out`, with caches and checkpoints in `out/work`."""

    def __init__(self, data: Path, out: Path, recipe: Recipe) -> None:
        self.data, self.recipe = data, recipe
        self.fast, self.accurate, self.work = out / "fast", out / "accurate", out / "work"
        self.device = best_device()
        self.steps: dict[str, Callable[[], None]] = {
            "vocabulary": self.count_words,
            "spellers": self.train_spellers,
            "language-models": lambda: language_models.build(self.sources, self.fast),
            "spellings": self.build_spellings,
            "corpora": self.build_corpora,
            "draft": self.train_draft,
            "teacher": self.train_teacher,
            "labels": self.label_text,
            "student": self.train_student,
            "release": self.release,
        }

    def run(self) -> None:
        for folder in (self.fast, self.accurate, self.work):
            folder.mkdir(parents=True, exist_ok=True)
        for name, step in self.steps.items():
            finished = self.work / f"{name}.done"
            if not finished.exists():
                log.info("step: %s", name)
                torch.manual_seed(0)
                step()
                finished.touch()

    def count_words(self) -> None:
        (self.work / "vocabulary.json").write_text(json.dumps(asdict(Vocabulary.count(self.sources))))

    def train_spellers(self) -> None:
        for language, effort in self.recipe.spellers.items():
            pairs = speller_pairs(self.sources, self.vocabulary, language, self.recipe.synthetic_pairs)
            network = train_speller(pairs, language, effort, self.work / f"{language}-speller.pt")
            export_speller(network, language, self.fast)

    def build_spellings(self) -> None:
        for language in PAIR:
            write_spellings(self.sources, self.vocabulary, Speller(self._fast_so_far(), language), self.fast)

    def build_corpora(self) -> None:
        candidates = Candidates(self._fast_so_far())
        write_corpora(self.sources, self.vocabulary, candidates, self.recipe.corpus_tokens, self.work)

    def train_draft(self) -> None:
        network = SmallNetwork(LABELS, self.recipe.size)
        self._fit_student("draft", network, self._parts(), DRAFT_SHARES, self.recipe.draft)

    def train_teacher(self) -> None:
        teacher = Teacher(self.recipe.encoder, self.strings.texts(), self.lexis)
        batches = Batches(self._parts(), self.device)
        weights = teacher.fit(batches, self.respeller, self.recipe.teacher_rounds, self.work)
        (self.accurate / ADAPTERS).write_bytes(safetensors.torch.save(weights))

    def label_text(self) -> None:
        teacher = Teacher(self.recipe.encoder, self.strings.texts(), self.lexis, self.accurate / ADAPTERS)
        draft = self._objective(self._exported_student())

        def label(corpus: Corpus) -> Corpus:
            guessed = draft.label(corpus, self.recipe.student.batch)
            return teacher.label(unlabelled(corpus, guessed.labels[:, LANG, 0]))

        self._report("teacher", label)
        shards = self._corpus("taught").shards(_SHARD_TOKENS)
        for number, shard in enumerate(shards):
            if not (path := self.work / f"labelled-{number:04}.npz").exists():
                log.info("labelling %d/%d", number + 1, len(shards))
                label(shard).save(path)

    def train_student(self) -> None:
        taught = Corpus.join([Corpus.load(path) for path in sorted(self.work.glob("labelled-????.npz"))])
        corpora = self._parts() | {"taught": taught}
        self._fit_student("student", self._exported_student(), corpora, TAUGHT_SHARES, self.recipe.student)

    def release(self) -> None:
        """Calibrate on text that neither model was trained on, then score."""
        held_out = hold_out(read_treebank(self.sources, "hiencs"))[1]
        used = (source for source in self.sources.all if source.split == "train" and source.role != "icon")
        credits = dict.fromkeys((source.credit, source.role, source.licence) for source in used)
        sources = [dict(zip(("credit", "role", "licence"), credit, strict=True)) for credit in credits]
        stage = {"labels": LABELS, "decoding": "context"}
        adapted = {"kind": "adapted-encoder", **stage, "encoder": self.recipe.encoder, "draft": "../fast"}
        for folder, options in ((self.fast, {"kind": "joint", **stage}), (self.accurate, adapted)):
            release(
                folder,
                options,
                list(map(doc_of, held_out)),
                partial(scorecard, sources=self.sources, monolingual=folder == self.fast),
                name=folder.name,
                description=_DESCRIPTIONS[folder.name].format(encoder=self.recipe.encoder),
                licence=LICENCE,
                sources=sources,
            )

    @cached_property
    def sources(self) -> Sources:
        return Sources.open(self.data)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**json.loads((self.work / "vocabulary.json").read_text()))

    @cached_property
    def strings(self) -> Strings:
        return Strings.load(self.work / "strings.npz")

    @cached_property
    def lexis(self) -> Lexis:
        return Lexis(self.strings, LABELS, self.device)

    @cached_property
    def respeller(self) -> Respeller:
        return Respeller(Respellings.load(self.work / "respellings.npz"), self.lexis)

    def _fast_so_far(self) -> ModelFolder:
        return ModelFolder.write(self.fast, [])

    def _corpus(self, name: str) -> Corpus:
        return Corpus.load(self.work / f"{name}.npz")

    def _parts(self) -> dict[str, Corpus]:
        return {name: self._corpus(name) for name in PARTS}

    def _exported_student(self) -> SmallNetwork:
        return import_network(self._fast_so_far(), LABELS).eval()

    def _objective(self, network: SmallNetwork) -> Objective:
        types = Types(self.strings.texts(), Candidates(self._fast_so_far()))
        return student_objective(network.to(self.device), types, self.lexis)

    def _fit_student(
        self, name: str, network: SmallNetwork, corpora: dict[str, Corpus], shares: Shares, effort: Effort
    ) -> None:
        objective, batches = self._objective(network), Batches(corpora, self.device)
        if self.recipe.compiled:
            for block in network.blocks:
                block.compile(dynamic=True)
        fit_student(network, objective, batches, self.respeller, shares, effort, self.work / f"{name}.pt")
        export_network(network, self.fast)
        self._report(name, lambda corpus: objective.label(corpus, effort.batch))

    def _report(self, model: str, label: Callable[[Corpus], Corpus]) -> None:
        for name in CHECKS:
            gold = self._corpus(name)
            log.info(
                "%s on %s: %s",
                model,
                name,
                agreement(gold, label(unlabelled(gold, LABELS["lang"].index("univ")))),
            )
