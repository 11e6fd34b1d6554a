"""The component, which runs the pipeline over spaCy's Docs, and saves its lexicon with spaCy's pipeline."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from spacy.tokens import Doc as SpacyDoc

from khichdi.fields import Script
from khichdi.pipeline import Pipeline
from khichdi.spacy.annotations import register_extensions, write
from khichdi.spacy.tokens import Source, source_of


class Component:
    """Analyses the tokens of a spaCy Doc in place, within its sentences where it already has some."""

    def __init__(self, pipeline: Pipeline, script: Script = "mixed") -> None:
        pipeline.pipe((), script=script)  # refuses a wrong script now, and not at the first text
        self.pipeline = pipeline
        self.script = script
        register_extensions()

    def __call__(self, doc: SpacyDoc) -> SpacyDoc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[SpacyDoc], *, batch_size: int | None = None) -> Iterator[SpacyDoc]:
        """`batch_size` is spaCy's to pass. The pipeline sizes its batches itself, by their tokens."""
        # Unlike itertools.tee, this lets go of each Doc at once, which spares the garbage collector.
        waiting: deque[tuple[SpacyDoc, Sequence[int]]] = deque()

        def hand_over(pair: tuple[SpacyDoc, Source]) -> Any:
            waiting.append((pair[0], pair[1].places))
            return pair[1].text_or_doc

        pairs = ((doc, source_of(doc)) for doc in docs)
        for ours, group in groupby(pairs, lambda pair: isinstance(pair[1].text_or_doc, str)):
            analyse = self.pipeline.pipe if ours else self.pipeline.annotate
            for analysis in analyse(map(hand_over, group), script=self.script):
                doc, places = waiting.popleft()
                write(analysis, places, doc)
                yield doc


class LexiconFileComponent(Component):
    """Carries a copy of its lexicon file, so that a saved pipeline needs nothing beside it.

    spaCy builds a saved pipeline from its config before it hands over the copy. So a file that is not
    there is an error only if no copy has come by the time that it is needed.
    """

    def __init__(self, load_model: Callable[..., Pipeline], path: str, script: Script) -> None:
        self._load_model = load_model
        self._path = path
        self._content: bytes | None = None
        if Path(path).expanduser().is_file():
            self._read_file()
        super().__init__(load_model() if self._content is None else self.pipeline, script)

    def _read_file(self) -> bytes:
        if self._content is None:
            self.pipeline = self._load_model(lexicon=self._path)
            self._content = Path(self._path).expanduser().read_bytes()
        return self._content

    def pipe(self, docs: Iterable[SpacyDoc], *, batch_size: int | None = None) -> Iterator[SpacyDoc]:
        self._read_file()
        return super().pipe(docs)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The path as the config has it, a null byte, and the file."""
        return self._path.encode() + b"\0" + self._read_file()

    def from_bytes(self, saved: bytes, *, exclude: Iterable[str] = ()) -> Self:
        path, _, content = saved.partition(b"\0")
        # Another path is one that the user gave on loading, in place of the saved one.
        if path == self._path.encode() and content != self._content:
            with TemporaryDirectory() as folder:
                copy = Path(folder, Path(self._path).name)  # the name tells the format
                copy.write_bytes(content)
                self.pipeline = self._load_model(lexicon=copy)
            self._content = content
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes(Path(path).read_bytes()) if Path(path).exists() else self
