"""Checking what an annotator typed, before `--keep` takes it as certain."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from khichdi.errors import InputError
from khichdi.fields import ENTITY_TYPES, OUTSIDE
from khichdi.formats.conllu import layout
from khichdi.formats.conllu.blocks import Block
from khichdi.formats.conllu.edits import is_word
from khichdi.formats.conllu.layout import BLANK, DEPREL, FEATS, MISC, UPOS, Row
from khichdi.formats.conllu.reading import numbered_rows
from khichdi.languages import TAGS

UD_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
UD_RELATIONS = """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum
root vocative xcomp""".split()

_ENTITY_TAGS = [OUTSIDE, *(f"{place}-{label}" for label in ENTITY_TYPES for place in "BI")]
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")
_FEATURES = re.compile(rf"_|{_FEATURE.pattern}(\|{_FEATURE.pattern})*")
# Most words have just this, which needs no closer look.
_USUAL_MISC = re.compile(r"_|CSID=([a-z]+)(\|Lang=\1)?(\|Norm=[^|]*)?(\|SpaceAfter=No)?")
_LANGUAGE = re.compile(r"(?:CSID|Lang)=([^|\r\n]*)")
_KEYS = {key.lower(): key for key in (*layout.KEYS.values(), layout.ISO_KEY, layout.FEATS_KEY)}
# A file with more unknown tags than this has one fault, not many.
_MOST_WARNINGS = 20


class Corrections:
    """The checks for one model, which may have labels of its own. It can be pickled.

    Under `--keep`, a command calls `check(block)` just before `parse_block(block)`, in whichever process does
    that, and `warn_of_tags(block, warn)` on every block as it is read, in the main process.
    """

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        """`manifest` is that of the model's folder."""
        labels: dict[str, set[str]] = {}
        for stage in manifest["stages"]:
            if isinstance(stage.get("labels"), dict):
                for field, names in stage["labels"].items():
                    labels.setdefault(field, set()).update(names)
        self._languages = labels.get("lang") or set(TAGS)
        self._tags = {*UD_TAGS, *labels.get("upos", ())}
        self._relations = {*UD_RELATIONS, *(name.partition(":")[0] for name in labels.get("deprel", ()))}
        self._entities = {*_ENTITY_TAGS, *labels.get("entity", ())}
        self._warned: set[str] = set()

    def check(self, block: Block) -> None:
        """Refuse a value that would be misread or passed on as a slip, and name its line."""
        for number, row in numbered_rows(block):
            if is_word(row):
                for fault in self._faults(row):
                    raise InputError(f"{block.name}:{number}: {fault}")

    def warn_of_tags(self, block: Block, warn: Callable[[str], None]) -> None:
        """Call `warn` the first time that each language tag which the model lacks is met."""
        if self._languages.issuperset(_LANGUAGE.findall(block.raw)):
            return
        for number, line in enumerate(block.lines, block.start):
            if line.startswith("#"):
                continue
            tag = layout.language_tag(layout.misc_items(line.rstrip().rpartition("\t")[2]))
            known = tag in self._languages or tag in TAGS or tag in self._warned
            if tag and not known and len(self._warned) < _MOST_WARNINGS:
                self._warned.add(tag)
                warn(
                    f"{block.name}:{number}: the model has no language tag {tag[:20]!r}, which is kept; "
                    f"it has {', '.join(sorted(self._languages))}"
                )

    def _faults(self, row: Row) -> Iterator[str]:
        if row[UPOS] != BLANK and row[UPOS] not in self._tags:
            yield _unknown("UPOS", row[UPOS], self._tags)
        relation = row[DEPREL].partition(":")[0]
        if row[DEPREL] != BLANK and relation not in self._relations:
            yield _unknown("relation", relation, self._relations)
        if not _FEATURES.fullmatch(row[FEATS]):
            for feature in row[FEATS].split("|"):
                if not _FEATURE.fullmatch(feature):
                    yield f"the feature {feature[:40]!r} is not written as UD's are, such as Number=Sing"
        if not _USUAL_MISC.fullmatch(row[MISC]):
            yield from self._misc_faults(row[MISC])

    def _misc_faults(self, misc: str) -> Iterator[str]:
        yield from _misread_keys(misc)
        items = layout.misc_items(misc)
        if (entity := items.get(layout.KEYS["entity"], OUTSIDE)) not in self._entities:
            yield _unknown("entity tag", entity, self._entities)
        tag, code = items.get(layout.TAG_KEY, ""), items.get(layout.ISO_KEY)
        named = layout.iso_code(tag)
        if named and code and named != code.lower() and not layout.is_variety(code):
            yield f"CSID={tag} and Lang={code[:20]} disagree; correct or delete the wrong one"


def _misread_keys(misc: str) -> Iterator[str]:
    seen: dict[str, str] = {}
    for item in misc.split("|"):
        key, _, value = item.partition("=")
        if right := _KEYS.get(key.strip().lower()):
            if key != right:
                yield f"{key[:20]!r} in MISC would not be read; did you mean {right}=?"
            if seen.setdefault(key, value) != value:
                yield f"MISC has {key}= twice; delete the wrong one"


def _unknown(kind: str, label: str, known: Collection[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    typed = label[:40].lower()
    # Of equally near labels, one with the same letters is the likeliest: two were swapped.
    swapped = [name for name in by_lower_case if sorted(name) == sorted(typed)]
    [nearest] = get_close_matches(typed, swapped or by_lower_case, n=1, cutoff=0)
    return (
        f"the {kind} {label[:40]!r} is neither UD's nor the model's; did you mean {by_lower_case[nearest]}?"
    )
