"""The key to the trees: the colours, and under them everything else in plain words."""

from collections.abc import Mapping

from khichdi.formats.html import glossary
from khichdi.formats.html.frame import colour_class
from khichdi.formats.html.layout import DOUBT

_READING = {
    "arrow": "Points from a word to one that depends on it. The label at its tip is their relation.",
    "coloured box": "The word as it was typed. Its standard spelling, language and part of speech follow.",
    "lemma": "The form that a dictionary lists, shown where it differs from the standard spelling.",
    "entity": f"The kind of a name: {', '.join(glossary.ENTITIES.values())}.",
    "90% sure": "The model expects 90 in 100 such answers to be right. Select a word to see its figures.",
    "doubtful": f"A red dashed box or arrow marks an answer of which the model is under {DOUBT:.0%} sure.",
}


def key() -> str:
    chips = {
        f'<span class="k-key {colour_class(tag)}">{glossary.language_name(tag)}</span>': note
        for tag, note in glossary.LANGUAGE_NOTES.items()
    }
    sections = (
        _section("Reading a tree", _READING),
        _section("Languages", chips),
        _section("Parts of speech", glossary.PARTS_OF_SPEECH),
        _section("Relations", glossary.RELATIONS),
    )
    return (
        f'<p class="k-legend">{"".join(chips)}<span class="k-key k-doubt">doubtful</span></p>\n'
        '<details class="k-help"><summary>What the tags, arrows and percentages mean</summary>'
        f'<div class="k-card">{"".join(sections)}</div></details>\n'
    )


def _section(title: str, meanings: Mapping[str, str]) -> str:
    entries = "".join(f"<div><dt>{term}</dt><dd>{meaning}</dd></div>" for term, meaning in meanings.items())
    return f"<h2>{title}</h2><dl>{entries}</dl>"
