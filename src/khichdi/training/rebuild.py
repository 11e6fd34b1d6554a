"""Rebuilding the shipped models from a data folder, step by step."""

import json
import logging
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch

from khichdi.errors import InputError
from khichdi.languages import PAIR
from khichdi.networks.adapted import PostLayers
from khichdi.networks.device import best_device
from khichdi.networks.pretrained import ENCODER
from khichdi.networks.reader import Reader
from khichdi.networks.small import Size, SmallNetwork
from khichdi.normalize.dictionary import VECTOR_ROWS
from khichdi.normalize.table import ReadingTable
from khichdi.stages.accurate import ADAPTERS, POST_LAYERS
from khichdi.storage.folder import ModelFolder
from khichdi.training.builder import CHECKPOINTS, Builder, Step
from khichdi.training.data.posts import held_out, read_posts
from khichdi.training.data.sources import Sources
from khichdi.training.data.vocabulary import Vocabulary
from khichdi.training.data.word_lists import own_files
from khichdi.training.lemmas import write_lemmas
from khichdi.training.loop import Effort, trained_weights
from khichdi.training.networks import teacher
from khichdi.training.networks.adapters import fit_adapters, parser_labels
from khichdi.training.networks.batches import Batches
from khichdi.training.networks.corpora import CorpusWriter
from khichdi.training.networks.encoded import Corpus
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.material import Material
from khichdi.training.networks.student import extended, fit_student, student_objective, with_guessed_norms
from khichdi.training.networks.unlabelled import text_for_teacher
from khichdi.training.release import gather, release, trial
from khichdi.training.scorecard import scorecard
from khichdi.training.scripts import write_scripts
from khichdi.training.shipping import Shipment, fast_stage
from khichdi.training.spelling import language_models
from khichdi.training.spelling.encoder_decoders import export_speller, train_speller
from khichdi.training.spelling.knowledge import Knowledge
from khichdi.training.spelling.tables import TableBuilder
from khichdi.training.spelling.word_pairs import speller_pairs

log = logging.getLogger(__name__)

_SHARD_PASSAGES = 1000
_DROPOUT = 0.05
_FOR_TRAINING, _FOR_FITTING = "for-training", "for-fitting"


@dataclass(frozen=True)
class Recipe:
    """How much of everything, sized for two processor cores.

    `start` is a folder with a `fast` and an `accurate`. Their spellers and adapters are then taken as they
    are, and the draft starts from that `fast`.
    """

    encoder: str = ENCODER
    start: Path | None = None
    synthetic_pairs: int = 800_000
    spellers: Mapping[str, Effort] = field(
        default_factory=lambda: {"hi": Effort(6000, 256), "en": Effort(1200, 256)}
    )
    prior_steps: int = 2500
    corpus_tokens: int = 700_000
    taught_tokens: int = 1_200_000
    draft: Effort = field(default=Effort(1500, 3000))
    adapter_rounds: tuple[Effort, ...] = (Effort(680, 280), Effort(1500, 280))
    post_layers: Effort = field(default=Effort(1000, 1500))
    student: Effort = field(default=Effort(9000, 3000))
    size: Size = field(default_factory=Size)
    quick: bool = False  # also trains without torch.compile


QUICK = Recipe(
    synthetic_pairs=2000,
    spellers=dict.fromkeys(PAIR, Effort(20, 64)),
    prior_steps=20,
    corpus_tokens=2000,
    taught_tokens=2000,
    draft=Effort(10, 500),
    adapter_rounds=(Effort(2, 100), Effort(2, 100)),
    post_layers=Effort(5, 200),
    student=Effort(20, 500),
    size=Size(table_rows=2000, word_width=32, width=32, attention_width=16, blocks=1),
    quick=True,
)


class Rebuild:
    """Writes models under `out`. Each step is kept in `out/work`, and runs again if its inputs change."""

    def __init__(self, data: Path, out: Path, recipe: Recipe) -> None:
        self.sources, self.out, self.recipe = Sources.open(data), out, recipe
        self._step = Builder(out / "work").step
        self._device = best_device()

    def run(self) -> None:
        recipe, step = self.recipe, self._step
        text = [self._data, self._words]
        sizes = [recipe.corpus_tokens, recipe.taught_tokens, recipe.size]
        spellers = step(
            "spellers",
            self._train_spellers,
            [text, recipe.start or [recipe.spellers, recipe.synthetic_pairs]],
        )
        tables = [
            spellers,
            self._table,
            step("language-models", self._count_trigrams, [text, own_files("*.tsv")]),
            step("lemmas", lambda folder: write_lemmas(self.sources, folder), [text, own_files("*.tsv")]),
            step(
                "scripts",
                lambda folder: write_scripts(self.sources, folder, folder / CHECKPOINTS, recipe.quick),
                [text, own_files("*.tsv"), recipe.quick],
            ),
        ]
        corpora = step(
            "corpora",
            lambda folder: self._write_corpora(spellers, folder),
            [tables[:2], text, own_files(), sizes],
        )
        material = Material(corpora.path, self._device)
        draft = step(
            "draft", lambda folder: self._train_draft(material, folder), [corpora, recipe.draft, recipe.start]
        )
        adapters = step(
            "adapters",
            lambda folder: self._train_adapters(material, folder),
            [recipe.start or [corpora, recipe.adapter_rounds], recipe.encoder],
        )
        drafting = [part.path for part in (*tables, draft)]
        taught = step(
            "teacher",
            lambda folder: self._teach(material, drafting, adapters, folder),
            [corpora, draft, adapters, recipe.post_layers],
        )
        student = step(
            "student",
            lambda folder: self._train_student(material, draft, taught, folder),
            [draft, taught, recipe.student],
        )

        log.info("writing the models")
        for name in ("fast", "accurate"):
            shutil.rmtree(self.out / name, ignore_errors=True)
        fast = [part.path for part in (*tables, student)]
        shipment = Shipment(self.sources, material.label_sets, fast, self._table.path / _FOR_FITTING)
        shipment.write_fast(self.out)
        shipment.write_accurate(self.out, [adapters.path, taught.path], recipe.encoder)

    def replace_table(self, model: str) -> None:
        """Write a copy of a fast model whose table has the word lists as they now are."""
        old = ModelFolder.open(model)
        (stage, *others) = old.manifest["stages"]
        if others or "weights" not in stage or stage["kind"] != "joint":
            raise InputError(f"{model}: only the fast model, or one made from it, has such a table")
        about = {name: old.manifest[name] for name in ("name", "description", "licence", "sources")}
        folder = gather([old.path, self._table.path], self.out / "fast")
        release(folder, stage, lambda path: scorecard(path, self.sources), **about)

    @cached_property
    def _data(self) -> list[Any]:
        return [source for source in self.sources.all if source.split == "train"]

    @cached_property
    def _words(self) -> Step:
        def count(folder: Path) -> None:
            (folder / "vocabulary.json").write_text(json.dumps(asdict(Vocabulary.count(self.sources))))

        return self._step("vocabulary", count, [self._data])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(**json.loads((self._words.path / "vocabulary.json").read_text()))

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge(self.sources, self._vocabulary, read_posts(self.sources))

    @cached_property
    def _table(self) -> Step:
        def build(folder: Path) -> None:
            builder = TableBuilder(self.sources, self._knowledge, self.recipe.prior_steps)
            builder.write(folder)
            (folder / _FOR_TRAINING).mkdir(exist_ok=True)
            builder.write_for_training(folder / _FOR_TRAINING)
            (folder / _FOR_FITTING).mkdir(exist_ok=True)
            builder.write(folder / _FOR_FITTING, without=held_out(read_posts(self.sources)))

        return self._step(
            "table", build, [self._data, self._words, own_files("*.tsv"), self.recipe.prior_steps]
        )

    def _count_trigrams(self, folder: Path) -> None:
        language_models.build(self.sources, folder, self._knowledge.standard)

    def _train_spellers(self, folder: Path) -> None:
        for language, effort in self.recipe.spellers.items():
            if self.recipe.start:
                for file in ModelFolder.open(self.recipe.start / "fast").path.glob(f"{language}.speller-*"):
                    shutil.copyfile(file, folder / file.name)
            else:
                pairs = speller_pairs(self.sources, self._vocabulary, language, self.recipe.synthetic_pairs)
                network = train_speller(pairs, language, effort, folder / CHECKPOINTS / f"{language}.pt")
                export_speller(network, language, folder)

    def _write_corpora(self, spellers: Step, folder: Path) -> None:
        tables = gather([spellers.path, self._table.path / _FOR_TRAINING], folder / CHECKPOINTS)
        writer = CorpusWriter(
            self.sources, self._vocabulary, ReadingTable(ModelFolder.write(tables, [])), folder
        )
        taught = text_for_teacher(self.sources, self._vocabulary, self.recipe.taught_tokens)
        writer.write(self.recipe.corpus_tokens, taught, self.recipe.size.table_rows)

    def _train_draft(self, material: Material, folder: Path) -> None:
        network = SmallNetwork(material.labels, self.recipe.size, VECTOR_ROWS, _DROPOUT)
        if self.recipe.start:
            start = ModelFolder.open(self.recipe.start / "fast")
            old = import_network(start, start.manifest["stages"][0]["labels"])
            if old.size != self.recipe.size:
                raise InputError(f"{start.path}: its network is not the size that this recipe builds")
            network = extended(old, material.labels, VECTOR_ROWS, _DROPOUT)
        self._fit(network, material, material.labelled(), self.recipe.draft, folder)

    def _train_adapters(self, material: Material, folder: Path) -> None:
        if self.recipe.start:
            (folder / ADAPTERS).write_bytes(ModelFolder.open(self.recipe.start / "accurate").read(ADAPTERS))
        else:
            weights = fit_adapters(
                self.recipe.encoder, material, self.recipe.adapter_rounds, folder / CHECKPOINTS
            )
            safetensors.torch.save_file(weights, folder / ADAPTERS)

    def _teach(self, material: Material, drafting: list[Path], adapters: Step, folder: Path) -> None:
        """Fit the post layers, and label the text in shards, so that an interruption loses one at most."""
        files = gather(drafting, folder / CHECKPOINTS / "draft")
        draft = trial(files, fast_stage(material.label_sets))
        weights = safetensors.torch.load_file(adapters.path / ADAPTERS)
        reader = Reader(self.recipe.encoder, parser_labels(material.labels), weights)
        layers = PostLayers(reader.hidden_size, material.labels).to(self._device)
        if not (folder / POST_LAYERS).exists():
            corpora = {name: material.corpus(name) for name in teacher.POST_SHARES}
            read = {
                name: (corpus, teacher.read_corpus(reader, draft, corpus, material.texts))
                for name, corpus in corpora.items()
            }
            teacher.fit_post_layers(
                layers, read, material.lexis, self.recipe.post_layers, folder / CHECKPOINTS / "posts.pt"
            )
            safetensors.torch.save_file(
                {name: w.half() for name, w in trained_weights(layers).items()}, folder / POST_LAYERS
            )
        layers.eval().load_state_dict(safetensors.torch.load_file(folder / POST_LAYERS))
        text = material.corpus("taught")
        network = import_network(ModelFolder.open(files), material.labels)
        adviser = student_objective(network.to(self._device).eval(), material.lexis)
        (folder / "labelled").mkdir(exist_ok=True)
        for start in range(0, len(text), _SHARD_PASSAGES):
            path = folder / "labelled" / f"{start:07}.npz"
            if not path.exists():
                log.info("labelling passage %d of %d", start, len(text))
                shard = text.select(range(start, min(start + _SHARD_PASSAGES, len(text))))
                states = teacher.read_corpus(reader, draft, shard, material.texts)
                teacher.label(shard, states, layers, reader.network, adviser).save(path)

    def _train_student(self, material: Material, draft: Step, taught: Step, folder: Path) -> None:
        files = gather([draft.path], folder / CHECKPOINTS / "draft")
        network = import_network(ModelFolder.write(files, []), material.labels).to(self._device).eval()
        guesser = student_objective(network, material.lexis)
        shards = sorted((taught.path / "labelled").glob("???????.npz"))
        unspelled = {
            "taught": Corpus.join(list(map(Corpus.load, shards))),
            "hinglish": material.corpus("hinglish"),
        }
        guessed = {name: with_guessed_norms(corpus, guesser) for name, corpus in unspelled.items()}
        self._fit(network, material, material.labelled() | guessed, self.recipe.student, folder)

    def _fit(
        self,
        network: SmallNetwork,
        material: Material,
        corpora: Mapping[str, Corpus],
        effort: Effort,
        folder: Path,
    ) -> None:
        objective = student_objective(network.to(self._device), material.lexis)
        if not self.recipe.quick:
            for block in network.blocks:
                block.compile(dynamic=True)
        batches = Batches(corpora, self._device)
        checkpoint = folder / CHECKPOINTS / f"{folder.name}.pt"
        fit_student(network, objective, batches, material.respeller, effort, checkpoint)
        export_network(network, folder)
