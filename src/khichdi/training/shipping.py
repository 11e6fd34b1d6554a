"""Turning trained networks and tables into the two shipped models."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from khichdi.doc import Doc
from khichdi.languages import ACRONYM, NAME
from khichdi.networks.device import best_device
from khichdi.networks.pretrained import checksum, load_pretrained
from khichdi.normalize.keys import key_of
from khichdi.pipeline import load
from khichdi.stages.scoring import ScoringStage
from khichdi.training.data.posts import Post, held_out, read_posts
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.treebanks import Tree, doc_of, hold_out, read_treebank
from khichdi.training.networks.calibration import fit_calibration, fit_norms, fit_starts
from khichdi.training.networks.weighing import FIRST_WEIGHTS, fit_weights
from khichdi.training.release import LICENCE, gather, release, trial
from khichdi.training.scorecard import scorecard
from khichdi.training.scripts import sounds

# Only the draft has learned other languages and the word lists, so its language tags count most.
_DRAFT_SHARES = {"lang": 0.8, "entity": 0.45, "start": 0.25, "upos": 0.2, "head": 0.35, "deprel": 0.35}
_NEARLY_ALWAYS = 0.7
_DESCRIPTIONS = {
    "fast": (
        "Language tags, norms, entities, lemmas, features, POS tags, sentences and dependency trees for "
        "Hindi-English text, from a small 8-bit network. It learned from the treebanks, from model-labelled "
        "posts and word lists, and from text that the accurate model labelled."
    ),
    "accurate": (
        "The fast model's outputs, from low-rank adapters and output layers over {encoder} (Conneau et al. "
        "2020), which is not included. It needs the fast model beside it, for tables and a second opinion."
    ),
}


def fast_stage(label_sets: Mapping[str, Any]) -> dict[str, Any]:
    """`label_sets` has the network's labels and bundles."""
    options = {
        "decoding": "context",
        "conventions": "ud",
        "treebank_spelling": True,
        "weights": FIRST_WEIGHTS,
    }
    return {"kind": "joint", "reads_tags": True, **options, **label_sets}


@dataclass(frozen=True)
class Shipment:
    """`fast` and `accurate` are the folders that hold each model's files.

    The real table has counted every labelled post, so fitting uses one that lacks those held out.
    """

    sources: Sources
    label_sets: Mapping[str, Any]
    fast: Sequence[Path]
    fitting_table: Path

    def write_fast(self, out: Path) -> None:
        self._write(out, "fast", self.fast, fast_stage(self.label_sets))

    def write_accurate(self, out: Path, parts: Sequence[Path], encoder: str) -> None:
        stage = fast_stage(self.label_sets) | {
            "kind": "adapted-encoder",
            "draft": "../fast",
            "draft_shares": _DRAFT_SHARES,
        }
        del stage["reads_tags"]
        stage |= {"encoder": encoder, "encoder_checksum": checksum(*load_pretrained(encoder, best_device()))}
        self._write(out, "accurate", parts, stage)

    def _write(self, out: Path, name: str, parts: Sequence[Path], stage: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as temporary:
            fast = gather([*self.fast, self.fitting_table], Path(temporary, "fast"))
            (draft,) = trial(fast, fast_stage(self.label_sets)).stages
            assert isinstance(draft, ScoringStage)
            # Both models weigh readings by the fast network's scores.
            stage = stage | {"weights": fit_weights(draft, held_out(read_posts(self.sources)))}
            stage = self._calibrated(fast if name == "fast" else gather(parts, Path(temporary, name)), stage)
        used = (source for source in self.sources.all if source.split == "train" and source.role != "icon")
        credits = dict.fromkeys((source.credit, source.role, source.licence) for source in used)
        credits[sounds.CREDIT, "pronunciations", sounds.LICENCE] = None
        credits["Khichdi: model-labelled word lists and model-written messages", "word lists", "MIT"] = None
        release(
            gather(parts, out / name),
            stage,
            partial(scorecard, sources=self.sources, most_sentences=None if name == "fast" else 300),
            name=name,
            description=_DESCRIPTIONS[name].format(encoder=stage.get("encoder")),
            licence=LICENCE,
            sources=[dict(zip(("credit", "role", "licence"), credit, strict=True)) for credit in credits],
        )

    def _calibrated(self, folder: Path, stage: dict[str, Any]) -> dict[str, Any]:
        """The stage with its calibration, from text that no network was trained on."""
        posts = held_out(read_posts(self.sources))
        seen, unseen = hold_out(read_treebank(self.sources, "hiencs"))
        stage, trees = stage | {"treebank_tags": _names_and_acronyms(seen)}, list(map(doc_of, unseen))
        nlp, docs = trial(folder, stage), list(map(_doc_of, posts))
        on_posts = fit_norms(nlp, posts) | fit_calibration(nlp, docs, ["entity"]) | fit_starts(nlp, docs)
        del nlp
        on_trees = fit_calibration(load(folder, conventions="treebank"), trees)
        return stage | {"calibration": on_trees | on_posts | {"treebank-norm": on_trees.get("norm", [1, 0])}}


def _names_and_acronyms(trees: list[Tree]) -> dict[str, str]:
    """The forms that these trees nearly always tag so, with their tags."""
    tagged = Counter(pair for tree in trees for pair in {(key_of(token.form), token.lang) for token in tree})
    totals = Counter(key for key, _ in tagged.elements())
    return {
        key: tag
        for (key, tag), count in sorted(tagged.items(), key=str)
        if tag in (NAME, ACRONYM) and count >= max(MIN_LINES, _NEARLY_ALWAYS * totals[key])
    }


def _doc_of(post: Post) -> Doc:
    doc = Doc.from_words([token.form for token in sentence] for sentence in post.sentences)
    for placed, labelled in zip(doc.sentences, post.sentences, strict=True):
        pairs = zip(placed.tokens, labelled, strict=True)
        placed.tokens = [token._replace(start=at.start, end=at.end) for at, token in pairs]
    return doc
