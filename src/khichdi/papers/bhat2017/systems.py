"""Training the 2017 paper's models, and putting them together as systems."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import Any

import torch

from khichdi.papers.bhat2017.networks import Parser, Tagger, WindowIdentifier, suffixes, surface_features
from khichdi.papers.bhat2017.perceptron import Perceptron
from khichdi.papers.bhat2017.stages import DICTIONARY_FILE, PERCEPTRON_FILE, ParserStage
from khichdi.papers.embeddings import project_robustly, read_vectors, write_vectors
from khichdi.papers.fitting import fit, wholly_right
from khichdi.papers.network import arcs, by_length, frequent, spelling
from khichdi.papers.workshop import LANGUAGE_TAGS, Stages, Workshop
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.noise import add_noise
from khichdi.training.data.treebanks import Tree, hold_out
from khichdi.training.spelling.word_pairs import listed_pairs

log = logging.getLogger(__name__)

VECTOR_SIZE = 80
# Only the commonest words' vectors are trained, so that the rest stay where projected words will land.
TUNED_WORDS = 1000
EPOCHS = 8
BATCH_WORDS = 600
WEIGHTS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
# The paper's numbers of synthetic pairs.
NOISY_PAIRS = {"hi": 63_554, "en": 390_000}
PERCEPTRON_EPOCHS = {"hi": 5, "en": 2}


@dataclass(frozen=True)
class Systems:
    """Multilingual models use the space of the workshop's second language."""

    workshop: Workshop

    def system(self, name: str) -> ModelFolder:
        """A name is "language-id", "tagger-KIND", or a strategy with or without "-first-best"."""
        strategy = name.removesuffix("-first-best")
        parts = [self._identifier()]
        if name.startswith("tagger-"):
            parts += [self._normalizer(), self.tagging(name.removeprefix("tagger-"))]
        elif name != "language-id":
            parts += [self._normalizer(), self.tagging("monolingual"), self.parsing(strategy)]
        return self.workshop.system(name, parts, decoding="fragment" if name == strategy else "first-best")

    def parsing(self, strategy: str) -> ModelFolder:
        parts = self._networks(Parser, strategy == "multilingual")
        networks = {lang: part.path.name for lang, part in parts.items()}

        def build(folder: ModelFolder) -> Stages:
            stage: dict[str, Any] = {"kind": "bhat2017-parser", "networks": networks, "strategy": strategy}
            if strategy == "interpolated":
                # The one use of code-mixed trees, and it sets this number alone.
                gold = self.workshop.trees("hiencs")
                scores = {x: wholly_right(ParserStage(folder, networks, strategy, x), gold) for x in WEIGHTS}
                log.info("LAS on HIENCS train for each weight: %s", scores)
                stage["weight"] = max(scores, key=scores.__getitem__)
            return [stage]

        return self.workshop.part(f"strategy-{strategy}", build, list(parts.values()))

    def tagging(self, kind: str) -> ModelFolder:
        parts = self._networks(Tagger, kind == "multilingual")
        stage = {
            "kind": "bhat2017-tagger",
            "networks": {lang: part.path.name for lang, part in parts.items()},
        }
        return self.workshop.part(f"tagging-{kind}", lambda _: [stage], list(parts.values()))

    def _networks(self, kind: type[Tagger | Parser], multilingual: bool) -> dict[str, ModelFolder]:
        both = list(self.workshop.treebanks)
        return {lang: self._network(kind, both if multilingual else [lang]) for lang in both}

    def _trees(self, languages: Sequence[str]) -> list[Tree]:
        workshop = self.workshop
        return [
            [w._replace(lang=x) for w in tree]
            for x in languages
            for tree in workshop.trees(self.workshop.treebanks[x])
        ]

    def _network(self, kind: type[Tagger | Parser], languages: Sequence[str]) -> ModelFolder:
        space = languages[-1]

        def build(folder: ModelFolder) -> None:
            trees, everything = self._trees(languages), self._trees(list(self.workshop.treebanks))
            words = list(chain(*trees))
            config: dict[str, Any] = {
                "space": space,
                "languages": sorted(self.workshop.treebanks, key=lambda lang: lang != space),
                "tuned": frequent((w.lang, spelling(w).lower()) for w in words)[
                    : TUNED_WORDS * len(languages)
                ],
                "multilingual": len(languages) > 1,
                "tags": frequent(word.upos for word in words),
            }
            options: dict[str, Any] = {"epochs": EPOCHS, "batch_words": BATCH_WORDS}
            if kind is Tagger:
                config["affixes"] = frequent((x for word in words for x in suffixes(spelling(word))), 5)
                tagger = Tagger(folder, **config)
                fit(self.workshop, folder, tagger, trees, lambda batch, _: tagger.loss(batch), **options)
                tagger.save(folder.path, folder.path.name, config)
                return
            # Interpolation adds two parsers' probabilities, so all parsers number the relations alike.
            config["labels"] = list(
                dict.fromkeys(["root", *(x for tree in everything for x in arcs(tree)[1])])
            )
            parser = Parser(folder, **config)
            derived = {
                id(tree): derivation
                for batch in by_length(trees)
                for tree, derivation in zip(batch, parser.derive(batch), strict=True)
            }

            def loss(batch: list[Tree], _: int) -> torch.Tensor:
                return parser.loss(batch, [derived[id(tree)] for tree in batch])

            fit(self.workshop, folder, parser, trees, loss, **options)
            parser.save(folder.path, folder.path.name, config)

        return self.workshop.part(
            f"{kind.__name__.lower()}-{'-'.join(languages)}", build, [self._space(space)]
        )

    def _space(self, lang: str) -> ModelFolder:
        """A language's own vectors, and the other language's words projected among them."""
        (other,) = set(self.workshop.treebanks) - {lang}
        raw = [self.workshop.skip_gram(x, VECTOR_SIZE) for x in (lang, other)]

        def build(folder: ModelFolder) -> None:
            own, foreign = read_vectors(raw[0], "raw", lang).normalized(), read_vectors(raw[1], "raw", other)
            write_vectors(folder, lang, lang, own)
            write_vectors(
                folder, lang, other, project_robustly(foreign.words, own, self.workshop.lexicon(other, lang))
            )

        return self.workshop.part(f"space-{lang}", build, after=raw)

    def _identifier(self) -> ModelFolder:
        workshop = self.workshop
        raw = {text: workshop.skip_gram(text, VECTOR_SIZE) for text in ("en", "hinglish")}

        def write_unit_vectors(folder: ModelFolder) -> None:
            for text, part in raw.items():
                write_vectors(folder, "unit", text, read_vectors(part, "raw", text).normalized())

        def build(folder: ModelFolder) -> Stages:
            trees, held_out = hold_out(workshop.icon())
            symbols = frequent((x for word in chain(*trees) for x in surface_features(word.form)), 3)
            config: dict[str, Any] = {"texts": list(raw), "tags": LANGUAGE_TAGS, "symbols": symbols}
            network = WindowIdentifier(folder, **config)
            fit(
                workshop,
                folder,
                network,
                trees,
                lambda batch, _: network.loss(batch),
                epochs=15,
                batch_words=250,
                held_out=held_out,
            )
            network.save(folder.path, folder.path.name, config)
            return [{"kind": "bhat2017-language-id", "name": folder.path.name}]

        return workshop.part(
            "language-id",
            build,
            [workshop.part("unit-vectors", write_unit_vectors, after=list(raw.values()))],
        )

    def _normalizer(self) -> ModelFolder:
        stage = {"kind": "bhat2017-normalizer", "decoding": "fragment"}
        inputs = [self._perceptron("hi"), self._perceptron("en"), self.workshop.trigrams()]
        return self.workshop.part("normalizer", lambda _: [stage], inputs)

    def _perceptron(self, lang: str) -> ModelFolder:
        def build(folder: ModelFolder) -> None:
            random = Random(0)
            if lang == "hi":
                pairs, weights = listed_pairs(self.workshop.sources), None
            else:
                words = self.workshop.dictionary()
                (folder.path / DICTIONARY_FILE).write_text("\n".join(words), "utf-8")
                # The dictionary lists common words first, and those are the ones that people shorten.
                pairs, weights = (
                    [(word, word) for word in words],
                    [rank**-0.5 for rank in range(1, len(words) + 1)],
                )
            drawn = random.choices(pairs, weights, k=len(pairs) if self.workshop.quick else NOISY_PAIRS[lang])
            pairs += [(add_noise(form, lang, random), word) for form, word in drawn]
            model = Perceptron.train(pairs, self.workshop.epochs(PERCEPTRON_EPOCHS[lang]))
            (folder.path / PERCEPTRON_FILE.format(lang)).write_bytes(model.to_bytes())

        return self.workshop.part(f"perceptron-{lang}", build)
