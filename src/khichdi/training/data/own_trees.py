"""A user's CoNLL-U file, and what it can teach."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from khichdi.doc import Doc, Token
from khichdi.errors import InputError
from khichdi.fields import OUTPUTS, OUTSIDE, START, Field
from khichdi.formats.conllu import read_conllu
from khichdi.grammar.rules import ROOT
from khichdi.pipeline import check_doc
from khichdi.stage import MAX_TRAINING_LENGTH, PASSAGE_TOKENS
from khichdi.training.data.treebanks import Tree, tree_of


@dataclass
class OwnTrees:
    docs: list[Doc]
    # The sentences of each `# newdoc` or `# newpar`; in a file with neither, each sentence alone.
    texts: list[list[Tree]]

    @classmethod
    def read(cls, path: Path) -> "OwnTrees":
        docs = list(read_conllu(path))
        texts: list[list[Tree]] = []
        in_a_text = False
        for number, doc in enumerate(docs, 1):
            try:
                check_doc(doc, ("head", "deprel"))
            except InputError as error:
                raise InputError(f"{path}: sentence {number}: {error}") from None
            (sentence,) = doc.sentences
            opens = any(line.startswith(("# newdoc", "# newpar")) for line in sentence.conllu)
            if opens or not in_a_text:
                texts.append([])
            in_a_text |= opens
            if len(sentence.tokens) <= MAX_TRAINING_LENGTH:
                texts[-1].append(tree_of(sentence))
        if not any(texts):
            raise InputError(f"{path}: no sentences of up to {MAX_TRAINING_LENGTH} tokens")
        return cls(docs, texts)

    @property
    def trees(self) -> list[Tree]:
        return [tree for text in self.texts for tree in text]

    @cached_property
    def _tokens(self) -> list[Token]:
        return [token for tree in self.trees for token in tree]

    @property
    def has_texts(self) -> bool:
        """Whether the file shows where one sentence follows another."""
        return any(len(text) > 1 for text in self.texts)

    def has(self, field: Field) -> bool:
        return any(getattr(token, field) is not None for token in self._tokens)

    def passages(self) -> Iterator[list[Tree]]:
        """Each text in runs of sentences, and each sentence alone too, as users may give it either way."""
        for text in self.texts:
            passage: list[Tree] = []
            for tree in text:
                if sum(map(len, passage)) + len(tree) > PASSAGE_TOKENS:
                    yield passage
                    passage = []
                passage.append(tree)
            yield passage
            if len(text) > 1:
                yield from ([tree] for tree in text)

    def labels(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for output in OUTPUTS:
            found = {getattr(token, output.name) for token in self._tokens} - {None}
            if output.kind == "span" and found:
                kinds = sorted({tag[2:] for tag in found if tag != OUTSIDE})
                labels[output.name] = [
                    OUTSIDE,
                    *(f"{position}-{kind}" for kind in kinds for position in "BI"),
                ]
            elif output.kind in ("tag", "relation"):
                labels[output.name] = sorted(found - {ROOT})
        if not labels["deprel"] and any(token.head for token in self._tokens):
            labels["deprel"] = ["dep"]
        if self.has_texts:
            labels[START] = ["no", "yes"]
        return labels

    def bundles(self, known: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        """The parts of speech that each set of features occurs with, here or in `known`."""
        bundles = {feats: list(tags) for feats, tags in known.items()}
        for token in self._tokens:
            if (
                token.feats is not None
                and token.upos
                and token.upos not in bundles.setdefault(token.feats, [])
            ):
                bundles[token.feats].append(token.upos)
        return bundles
