"""The data and the half-built models of one reproduction, each made once and kept on disk."""

import json
import logging
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from khichdi.doc import Token
from khichdi.errors import InputError
from khichdi.normalize.keys import key_of
from khichdi.papers.embeddings import Lexicon, skip_gram, write_vectors
from khichdi.papers.network import frequent
from khichdi.storage.folder import MANIFEST, ModelFolder
from khichdi.training.builder import CHECKPOINTS, Builder, fingerprint
from khichdi.training.data.sources import MIN_LINES, Source, Sources
from khichdi.training.data.treebanks import Tree, read_treebank
from khichdi.training.data.vocabulary import ROMAN_WORD
from khichdi.training.spelling import language_models

log = logging.getLogger(__name__)

TREEBANKS = {"hi": "hdtb", "en": "ewt"}
LANGUAGE_TAGS = ["hi", "en", "ne", "acro", "univ"]
# What the papers read, besides each language's own treebank and text.
_ROLES = ("hiencs", "icon", "lexicon-", "text-hinglish", "word-pairs")
QUICK_LINES = 2000
QUICK_SENTENCES = 100

Stages = list[dict[str, Any]]


class _Sliver(Source):
    def lines(self) -> Iterator[str]:
        return islice(super().lines(), QUICK_LINES)


class Workshop:
    """Under `out`, `parts/` has a model folder for each trained piece, and `models/` has whole systems.

    `treebanks` has the role of each language's own treebank.
    """

    def __init__(
        self, data: Path, out: Path, *, quick: bool = False, treebanks: Mapping[str, str] = TREEBANKS
    ) -> None:
        sources = Sources.open(data)
        for dev in sources.of("hiencs", "dev"):
            # The default list has no test split; a user who has it keeps it beside dev.
            test = dev.path.with_name(dev.path.name.replace("dev", "test"))
            if not sources.of("hiencs", "test") and test != dev.path and test.is_file():
                sources.all.append(replace(dev, path=test, split="test"))
        self.sources = Sources(_Sliver(**asdict(source)) for source in sources.all) if quick else sources
        self.out, self.quick, self.treebanks = out, quick, treebanks
        self.trees = cache(self._read_trees)
        self._builder = Builder(out / "parts")
        self._parts: dict[str, ModelFolder] = {}

    @cached_property
    def data_fingerprint(self) -> str:
        """Of what the papers train on, so that a new test split or a moved folder changes nothing."""
        roles = (*_ROLES, *self.treebanks.values(), *(f"text-{lang}" for lang in self.treebanks))
        used = [s for s in self.sources.all if s.split == "train" and s.role.startswith(roles)]
        return fingerprint([self.quick, [(source.role, source.register, source.path) for source in used]])

    def _read_trees(self, role: str, split: str = "train") -> list[Tree]:
        # Only the treebanks that ship with conversion rules are converted.
        trees = read_treebank(self.sources, role, split, convert=role in ("hiencs", *TREEBANKS.values()))
        if not trees:
            raise InputError(
                f"the data folder has no {role} {split} sentences; list the file in its sources.toml"
            )
        return trees[:QUICK_SENTENCES] if self.quick else trees

    def icon(self) -> list[Tree]:
        """ICON 2015's comments, with no tag on the few words that are outside the five."""
        blocks = islice(self.sources.blocks("icon"), QUICK_SENTENCES if self.quick else None)
        return [
            [Token(row[0], lang=row[1] if row[1] in LANGUAGE_TAGS else None) for row in rows]
            for rows in blocks
        ]

    def dictionary(self) -> list[str]:
        """The English words that edited text uses, the commonest first."""
        edited = (source.lines() for source in self.sources.of("text-en") if source.register == "edited")
        lines = (dict.fromkeys(ROMAN_WORD.findall(key_of(line))) for line in chain(*edited))
        return frequent(chain.from_iterable(lines), MIN_LINES)

    def lexicon(self, source: str, target: str) -> Lexicon:
        return language_models.read_lexicon(self.sources, source, target)

    def epochs(self, full: int) -> int:
        return 1 if self.quick else full

    def part(
        self,
        name: str,
        build: Callable[[ModelFolder], Stages | None],
        inputs: Sequence[ModelFolder] = (),
        *,
        after: Sequence[ModelFolder] = (),
    ) -> ModelFolder:
        """The part called `name`, built unless it is there and was made from the same things.

        `build` adds files to a folder that already holds those of `inputs`, and returns the part's stages.
        `after` are the other parts that it draws on.
        """

        def build_part(path: Path) -> None:
            if _adopted(path, [*inputs, *after]):
                return
            _gather(inputs, path)
            stages = build(ModelFolder.write(path, []))
            shutil.rmtree(path / CHECKPOINTS, ignore_errors=True)
            ModelFolder.write(path, stages or [], name=name)

        if name not in self._parts:
            origin = [self.data_fingerprint, [part.checksum for part in (*inputs, *after)]]
            self._parts[name] = ModelFolder.open(self._builder.step(name, build_part, origin).path)
        return self._parts[name]

    def checkpoint(self, building: ModelFolder) -> Path:
        return building.path / CHECKPOINTS / f"{building.path.name}.pt"

    def system(self, name: str, parts: Sequence[ModelFolder], **options: Any) -> ModelFolder:
        """The parts as one model for `khichdi parse`. `options` replace those of any stage that has them."""
        path = self.out / "models" / name
        stages = [
            {key: options.get(key, value) for key, value in stage.items()}
            for part in parts
            for stage in part.manifest["stages"]
        ]
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        _gather(parts, path)
        return ModelFolder.write(path, stages, name=name, licence="CC BY-NC-SA 4.0")

    def skip_gram(self, lang: str, size: int) -> ModelFolder:
        """Vectors from a language's text and the words of its treebank's training split."""

        def build(folder: ModelFolder) -> None:
            trees = self.trees(self.treebanks[lang]) if lang in self.treebanks else []
            text = chain(language_models.read_text(self.sources, lang), ([w.form for w in t] for t in trees))
            write_vectors(folder, "raw", lang, skip_gram(text, size))

        return self.part(f"skip-gram-{lang}", build)

    def trigrams(self) -> ModelFolder:
        return self.part("trigrams", lambda folder: language_models.build(self.sources, folder.path))


def _adopted(path: Path, parts: Sequence[ModelFolder]) -> bool:
    """Whether `path` holds this part from release 0.1.0, which recorded its origin in the manifest.

    One that it trained from other parts is moved aside, since it may have taken hours.
    """
    manifest = json.loads((path / MANIFEST).read_bytes()) if (path / MANIFEST).exists() else {}
    if "built_from" not in manifest:
        return False
    contents = [(part.manifest["stages"], part.manifest["files"]) for part in parts]
    if manifest["built_from"] == f"{zlib.crc32(json.dumps(contents).encode()):08x}":
        return True
    aside = path.rename(path.with_name(f"{path.name}.old"))
    log.warning("%s was built from other inputs, and is kept as %s", path, aside)
    path.mkdir()
    return False


def _gather(parts: Sequence[ModelFolder], path: Path) -> None:
    """Put the parts' files in `path`. They are linked, since most systems share large ones."""
    for name, file in {name: part.path / name for part in parts for name in part.manifest["files"]}.items():
        (path / name).unlink(missing_ok=True)
        try:
            (path / name).hardlink_to(file)
        except OSError:
            shutil.copyfile(file, path / name)
