"""Building the trigram models and the bilingual lexicon that sentence decoding reads."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from khichdi.languages import PAIR
from khichdi.normalize.keys import key_of
from khichdi.normalize.ngram import UNKNOWN, TrigramModel, estimate
from khichdi.normalize.sentence import LEXICON_FILE, MODEL_FILE, is_word
from khichdi.text.scripts import canonical
from khichdi.text.segment import segment
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.vocabulary import different_lines

# These keep the three files under 9 MB. Hindi has most of the ambiguity, so it gets most of the room.
MAX_NGRAMS = {"hi": 800_000, "en": 500_000}
TRANSLATIONS = 3


def build(sources: Sources, out_dir: Path, standard: Callable[[str], str] = key_of) -> None:
    """`standard` gives the one spelling under which a word is counted."""
    out_dir.mkdir(parents=True, exist_ok=True)
    models = {}
    for lang in PAIR:
        lines = ([standard(form) for form in forms if is_word(form)] for forms in read_text(sources, lang))
        models[lang] = estimate(lines, min_lines=MIN_LINES, max_ngrams=MAX_NGRAMS[lang])
        (out_dir / MODEL_FILE.format(lang)).write_bytes(models[lang].to_bytes())
    tables = {
        target: _translation_table(
            read_lexicon(sources, source, target, standard), models[source], models[target]
        )
        for source, target in (PAIR, PAIR[::-1])
    }
    (out_dir / LEXICON_FILE).write_bytes(save(tables))


def read_text(sources: Sources, lang: str) -> Iterator[list[str]]:
    """The tokens of each line of a language's text."""
    return (segment(canonical(line)).forms for line in different_lines(sources.lines(f"text-{lang}")))


def read_lexicon(
    sources: Sources, source: str, target: str, standard: Callable[[str], str] = key_of
) -> dict[str, list[str]]:
    """Each word's translations, in the order listed, which is best first."""
    lexicon = defaultdict(list)
    for word, translation, *_ in sources.rows(f"lexicon-{source}-{target}"):
        lexicon[standard(canonical(word))].append(standard(canonical(translation)))
    return dict(lexicon)


def _translation_table(
    lexicon: dict[str, list[str]], source: TrigramModel, target: TrigramModel
) -> NDArray[np.uint16]:
    """Only words that both models know can sway a decision, so the rest of the lexicon is left out."""
    table = np.full((len(source.words), TRANSLATIONS), UNKNOWN, np.uint16)
    for row, word in zip(table, source.words, strict=True):
        known = [i for i in target.ids(lexicon.get(word, ())) if i != UNKNOWN][:TRANSLATIONS]
        row[: len(known)] = known
    return table
