"""Training the 2018 paper's models, and putting them together as systems."""

from dataclasses import dataclass
from typing import Any, Literal

from torch import Tensor

from khichdi.normalize.sentence import DECODINGS
from khichdi.normalize.table import TABLE_FILE
from khichdi.papers.bhat2018.language_id import RecurrentIdentifier
from khichdi.papers.bhat2018.stack_prop import StackProp, Task
from khichdi.papers.embeddings import map_orthogonally, read_vectors, write_vectors
from khichdi.papers.fitting import fit
from khichdi.papers.network import frequent, read_config
from khichdi.papers.workshop import LANGUAGE_TAGS, Stages, Workshop
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree, hold_out

Space = Literal["crosslingual", "monolingual"]

VECTOR_SIZE = 64
EXPLORATION = 0.9
# What each model is trained on. "stacking" sits on "bilingual".
TRAINING_SETS = {
    "hindi": ("hdtb",),
    "english": ("ewt",),
    "bilingual": ("hdtb", "ewt"),
    "cs": ("hiencs",),
    "augmented": ("hdtb", "ewt", "hiencs"),
    "stacking": ("hiencs",),
}
# Epochs, words in a batch and learning rate; any other model has a large treebank.
SCHEDULES = {"cs": (30, 250, 3e-3), "stacking": (20, 250, 1e-3)}
LARGE_DATA = (8, 700, 3e-3)


@dataclass(frozen=True)
class Systems:
    """`base` is the model whose encoder-decoders do the normalising."""

    workshop: Workshop
    base: ModelFolder

    def system(self, name: str) -> ModelFolder:
        """A name is "language-id", "normalizer-DECODING", MODEL or MODEL-VARIANT."""
        model, _, variant = name.partition("-")
        if name == "language-id":
            parts = [self._identifier()]
        elif model == "normalizer":
            parts = self._preprocessing()
        elif variant == "unnormalized":
            parts = [self._identifier(), self.network(model, "both", raw=True)]
        elif variant == "pipeline":
            parts = [*self._preprocessing(), self.network(model, "tagger"), self.network(model, "parser")]
        else:
            space: Space = "monolingual" if variant == "monolingual" else "crosslingual"
            parts = [*self._preprocessing(), self.network(model, "both", space)]
        return self.workshop.system(name, parts, decoding=variant if variant in DECODINGS else "three-step")

    def network(
        self, model: str, task: Task, space: Space = "crosslingual", *, raw: bool = False
    ) -> ModelFolder:
        """One tagger, parser or both. A `raw` one reads words as they were typed."""
        workshop, roles = self.workshop, TRAINING_SETS[model]
        sources = [self.network("bilingual", task, space)] if model == "stacking" else []

        def build(folder: ModelFolder) -> Stages:
            trees, held_out = hold_out(workshop.trees("hiencs")) if "hiencs" in roles else ([], [])
            if raw:
                trees, held_out = ([[w._replace(norm=None) for w in t] for t in x] for x in (trees, held_out))
            trees = trees + [tree for role in roles if role != "hiencs" for tree in workshop.trees(role)]
            config: dict[str, Any] = StackProp.configure(trees, task, space) | {"raw": raw}
            if sources:
                config["source"] = read_config(sources[0], sources[0].path.name)
            network = StackProp(folder, **config)
            if sources:
                network.start_from(StackProp.load(sources[0], sources[0].path.name))

            def loss(batch: list[Tree], epoch: int) -> Tensor:
                first, *rest = network.losses(batch, EXPLORATION if epoch else 0).values()
                return sum(rest, first)

            epochs, batch_words, rate = SCHEDULES.get(model, LARGE_DATA)
            fit(
                workshop,
                folder,
                network,
                trees,
                loss,
                epochs=epochs,
                batch_words=batch_words,
                rate=rate,
                held_out=held_out,
            )
            network.save(folder.path, folder.path.name, config)
            return [{"kind": "bhat2018-network", "name": folder.path.name}]

        name = f"{model}-{task}-{space}" + "-raw" * raw
        return workshop.part(name, build, [self._vectors(space)], after=sources)

    def _vectors(self, space: Space) -> ModelFolder:
        raw = {lang: self.workshop.skip_gram(lang, VECTOR_SIZE) for lang in ("hi", "en")}

        def build(folder: ModelFolder) -> None:
            hindi, english = (read_vectors(part, "raw", lang).normalized() for lang, part in raw.items())
            if space == "crosslingual":
                hindi = map_orthogonally(hindi, english, self.workshop.lexicon("hi", "en"))
            write_vectors(folder, space, "hi", hindi)
            write_vectors(folder, space, "en", english)

        return self.workshop.part(f"vectors-{space}", build, after=list(raw.values()))

    def _spellers(self) -> ModelFolder:
        listed = self.base.manifest["files"].items()
        files = {name: checksum for name, checksum in listed if ".spell" in name or name == TABLE_FILE}

        def build(folder: ModelFolder) -> None:
            for name in files:
                (folder.path / name).write_bytes(self.base.read(name))

        return self.workshop.part(
            "spellers", build, after=[ModelFolder(self.base.path, {"stages": [], "files": files})]
        )

    def _preprocessing(self) -> list[ModelFolder]:
        stage = {"kind": "trigram-normalizer", "decoding": "three-step", "candidates": "speller"}
        inputs = [self._spellers(), self.workshop.trigrams()]
        return [self._identifier(), self.workshop.part("normalizer", lambda _: [stage], inputs)]

    def _identifier(self) -> ModelFolder:
        workshop = self.workshop

        def build(folder: ModelFolder) -> Stages:
            trees, held_out = hold_out(workshop.trees("hiencs"))
            trees = trees + workshop.icon()
            forms = [word.form for tree in trees for word in tree]
            config: dict[str, Any] = {
                "space": "crosslingual",
                "tags": LANGUAGE_TAGS,
                "characters": frequent("".join(forms), 2),
                "dictionary": workshop.dictionary(),
            }
            network = RecurrentIdentifier(folder, **config)
            network.transliterations = network.transliterate(forms)
            fit(
                workshop,
                folder,
                network,
                trees,
                lambda batch, _: network.loss(batch),
                epochs=20,
                batch_words=250,
                held_out=held_out,
            )
            network.save(folder.path, folder.path.name, config)
            return [{"kind": "bhat2018-language-id", "name": folder.path.name}]

        return workshop.part("language-id", build, [self._vectors("crosslingual"), self._spellers()])
