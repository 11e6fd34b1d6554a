"""Rebuilding the shipped models from a data folder, step by step. A finished step is never repeated."""

import json
import logging
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path

import safetensors.torch
import torch

from khichdi.models.accurate import ADAPTERS
from khichdi.models.features import Types
from khichdi.models.folder import ModelFolder
from khichdi.networks.adapted import ENCODER, AdaptedNetwork, load_pretrained, merge_adapters, word_pieces
from khichdi.networks.device import best_device
from khichdi.networks.small import Size, SmallNetwork
from khichdi.networks.speller import SpellerNetwork
from khichdi.normalize.candidates import LANGUAGES, Candidates
from khichdi.normalize.speller import Speller
from khichdi.training import language_models
from khichdi.training.batches import Batches, Lexis, Respeller
from khichdi.training.conventions import doc_of, hold_out, read_treebank
from khichdi.training.corpora import CHECKS, LABELS, PARTS, write_corpora
from khichdi.training.corpus import Corpus, Pieces, Respellings, Strings
from khichdi.training.export import export_network
from khichdi.training.loop import trained_weights
from khichdi.training.objective import agreement, unlabelled
from khichdi.training.release import LICENCE, release
from khichdi.training.scorecard import scorecard
from khichdi.training.sources import Sources
from khichdi.training.spellers import export_speller, train_speller
from khichdi.training.spellings import write_spellings
from khichdi.training.student import EARLY_SHARES, distil, student_objective
from khichdi.training.teacher import Teacher
from khichdi.training.vocabulary import Vocabulary
from khichdi.training.word_pairs import speller_pairs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """How much of everything. Each stage of training is (steps, tokens or words in a batch)."""

    encoder: str = ENCODER
    synthetic_pairs: int = 800_000
    corpus_tokens: int = 1_000_000
    speller: tuple[int, int] = (12_000, 1024)
    adaptation: tuple[int, int] = (1500, 6000)
    teacher: tuple[int, int] = (2000, 2000)
    student: tuple[int, int] = (16_000, 16_000)
    size: Size = field(default_factory=Size)


QUICK = Recipe(
    synthetic_pairs=2000,
    corpus_tokens=2000,
    speller=(20, 64),
    adaptation=(2, 100),
    teacher=(4, 100),
    student=(20, 500),
    size=Size(table_rows=2000, word_width=32, width=32, attention_width=16, blocks=1),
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
            "spellings": self.build_spellings,
            "language-models": lambda: language_models.build(self.sources, self.fast),
            "corpora": self.build_corpora,
            "adaptation": self.adapt_encoder,
            "teacher": self.train_teacher,
            "labels": self.label_corpora,
            "student": self.train_student,
            "release": self.release,
        }

    def run(self, only: Iterable[str] = ()) -> None:
        for folder in (self.fast, self.accurate, self.work):
            folder.mkdir(parents=True, exist_ok=True)
        for name in only or self.steps:
            finished = self.work / f"{name}.done"
            if not finished.exists():
                log.info("step: %s", name)
                torch.manual_seed(0)
                self.steps[name]()
                finished.touch()

    def count_words(self) -> None:
        (self.work / "vocabulary.json").write_text(json.dumps(asdict(Vocabulary.count(self.sources))))

    def train_spellers(self) -> None:
        steps, batch = self.recipe.speller
        for language in LANGUAGES:
            pairs = speller_pairs(self.sources, self.vocabulary, language, self.recipe.synthetic_pairs)
            checkpoint = self.work / f"{language}-speller.pt"
            network = train_speller(
                pairs,
                language,
                SpellerNetwork(language),
                steps=steps,
                batch_words=batch,
                checkpoint=checkpoint,
            )
            export_speller(network, language, self.fast)

    def build_spellings(self) -> None:
        for language in LANGUAGES:
            write_spellings(self.sources, self.vocabulary, Speller(self._fast_so_far(), language), self.fast)

    def build_corpora(self) -> None:
        candidates = Candidates(self._fast_so_far())
        write_corpora(self.sources, self.vocabulary, candidates, self.recipe.corpus_tokens, self.work)

    def adapt_encoder(self) -> None:
        steps, batch = self.recipe.adaptation
        checkpoint = self.work / "adaptation.pt"
        adapters = self._teacher().adapt(
            self._batches(PARTS), steps=steps, batch_tokens=batch, checkpoint=checkpoint
        )
        safetensors.torch.save_file(adapters, self.work / "adaptation.safetensors")

    def train_teacher(self) -> None:
        teacher = self._teacher()
        network = AdaptedNetwork(teacher.pretrained.base_model, LABELS).to(self.device)
        network.encoder.load_state_dict(
            safetensors.torch.load_file(self.work / "adaptation.safetensors"), strict=False
        )
        steps, batch = self.recipe.teacher
        checkpoint = self.work / "teacher.pt"
        teacher.fit(
            network,
            self._batches(PARTS),
            self.respeller,
            steps=steps,
            batch_tokens=batch,
            checkpoint=checkpoint,
        )
        weights = {name: weight.half() for name, weight in trained_weights(network).items()}
        (self.accurate / ADAPTERS).write_bytes(safetensors.torch.save(weights))
        self._report("teacher", lambda corpus: teacher.label(network, corpus, "hiencs", batch, mixed=True))

    def label_corpora(self) -> None:
        teacher = self._teacher()
        network = AdaptedNetwork(teacher.pretrained.base_model, LABELS).to(self.device).eval()
        network.load_state_dict(safetensors.torch.load_file(self.accurate / ADAPTERS), strict=False)
        merge_adapters(network)
        for name in EARLY_SHARES:
            if not (path := self.work / f"{name}.labelled.npz").exists():
                log.info("labelling %s", name)
                corpus, mixed = Corpus.load(self.work / f"{name}.npz"), name in ("hinglish", "spliced")
                teacher.label(network, corpus, PARTS[name].style, self.recipe.student[1], mixed=mixed).save(
                    path
                )

    def train_student(self) -> None:
        network = SmallNetwork(LABELS, self.recipe.size).to(self.device)
        types = Types(self.strings.texts(), Candidates(self._fast_so_far()))
        objective = student_objective(network, types, self.lexis)
        batches = self._batches(EARLY_SHARES, ".labelled")
        steps, batch = self.recipe.student
        checkpoint = self.work / "student.pt"
        distil(
            network,
            objective,
            batches,
            self.respeller,
            steps=steps,
            batch_tokens=batch,
            checkpoint=checkpoint,
        )
        export_network(network, self.fast)
        self._report("student", lambda corpus: objective.label(corpus, batch))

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

    def _teacher(self) -> Teacher:
        pretrained, tokenizer = load_pretrained(self.recipe.encoder, self.device)
        if not (path := self.work / "pieces.npz").exists():
            Pieces(word_pieces(tokenizer, self.strings.texts())).save(path)
        return Teacher(pretrained, tokenizer.mask_token_id, Pieces.load(path).ids, self.lexis)

    def _batches(self, names: Iterable[str], suffix: str = "") -> Batches:
        return Batches({name: Corpus.load(self.work / f"{name}{suffix}.npz") for name in names}, self.device)

    def _report(self, model: str, label: Callable[[Corpus], Corpus]) -> None:
        for name in CHECKS:
            gold = Corpus.load(self.work / f"{name}.npz")
            log.info(
                "%s on %s: %s",
                model,
                name,
                agreement(gold, label(unlabelled(gold, LABELS["lang"].index("univ")))),
            )
