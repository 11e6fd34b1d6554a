"""The 2017 paper's models as stages of the pipeline."""

from collections.abc import Sequence

from khichdi.doc import Candidate
from khichdi.errors import ModelError
from khichdi.languages import PAIR
from khichdi.normalize.keys import collapsed
from khichdi.normalize.sentence import Decoding
from khichdi.papers.bhat2017 import strategies
from khichdi.papers.bhat2017.networks import Parser, Tagger, WindowIdentifier
from khichdi.papers.bhat2017.perceptron import Perceptron
from khichdi.papers.stage import SingleNetworkStage, TreeStage
from khichdi.stages.trigram import SentenceNormalizer
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree

PERCEPTRON_FILE = "perceptron.{}.safetensors"
DICTIONARY_FILE = "dictionary.txt"
STRATEGIES = ("monolingual", "interpolated", "multilingual", "multipass-fragment", "multipass-subordinate")


class IdentifierStage(SingleNetworkStage):
    network_class = WindowIdentifier


class NormalizerStage(SentenceNormalizer):
    """English words that are in the dictionary stay as they are."""

    def __init__(self, folder: ModelFolder, decoding: Decoding) -> None:
        super().__init__(folder, decoding, self._spell)
        self.models = {x: Perceptron.from_bytes(folder.read(PERCEPTRON_FILE.format(x))) for x in PAIR}
        self.dictionary = frozenset(folder.read(DICTIONARY_FILE).decode().split())

    def _spell(self, words: list[str], lang: str, n: int) -> list[list[Candidate]]:
        found = self.models[lang].nbest([collapsed(word) for word in words], n)
        if lang == "hi":
            return found
        return [
            [] if word in self.dictionary else [c for c in candidates if c.form in self.dictionary]
            for word, candidates in zip(words, found, strict=True)
        ]


class TaggerStage(TreeStage):
    """`networks` names each language's tagger. If both have the same one, it is multilingual."""

    needs, provides = Tagger.needs, Tagger.provides

    def __init__(self, folder: ModelFolder, networks: dict[str, str]) -> None:
        self.taggers = Tagger.load_each(folder, networks)

    def annotate(self, trees: Sequence[Tree]) -> Sequence[Tree]:
        copies = [strategies.in_two_languages(tree, list(self.taggers))[0] for tree in trees]
        first, second = self.taggers.values()
        if first is second:
            first.annotate(copies)
        else:
            strategies.by_fragment(self.taggers, copies)
        return copies


class ParserStage(TreeStage):
    """`networks` names each language's parser; the Multilingual strategy gives both the same one."""

    needs, provides = Parser.needs, Parser.provides

    def __init__(
        self, folder: ModelFolder, networks: dict[str, str], strategy: str, weight: float = 1.0
    ) -> None:
        if strategy not in STRATEGIES:
            raise ModelError(
                f"{folder.path}: strategy must be one of {', '.join(STRATEGIES)}, not {strategy!r}"
            )
        self.parsers = Parser.load_each(folder, networks)
        self.strategy, self.weight = strategy, weight

    def annotate(self, trees: Sequence[Tree]) -> Sequence[Tree]:
        copies, matrix = zip(
            *(strategies.in_two_languages(tree, list(self.parsers)) for tree in trees), strict=True
        )
        if self.strategy == "interpolated":
            strategies.interpolated(self.parsers, copies, matrix, self.weight)
        elif self.strategy.startswith("multipass"):
            strategies.multipass(
                self.parsers, copies, matrix, subordinate_first=self.strategy.endswith("subordinate")
            )
        else:
            strategies.by_language(self.parsers, copies, matrix)
        return copies
