"""The project's own messages, in which a token is labelled only where the word lists would not do."""

from khichdi.doc import Token
from khichdi.fields import OUTSIDE
from khichdi.formats.files import read_lines
from khichdi.languages import ENGLISH, HINDI, NAME, UNIVERSAL
from khichdi.text.scripts import has_devanagari, is_universal, nfc
from khichdi.training.data.posts import Post
from khichdi.training.data.word_lists import AS_IT_STANDS, ENTITY_MARKS, NOT_UNDERSTOOD, WordList, own_files

_TYPED_IN_DEVANAGARI, _TYPED_IN_ROMAN = "everyday.txt", "messages.txt"
_CONTINUES = "+"


def own_messages(listed: WordList) -> list[Post]:
    """Where Hindi is written in Devanagari, a Roman word is English, whatever the lists say."""
    return [*_messages(_TYPED_IN_DEVANAGARI, {}), *_messages(_TYPED_IN_ROMAN, listed)]


def _messages(name: str, listed: WordList) -> list[Post]:
    lines = (nfc(line).strip() for path in own_files(name) for _, line in read_lines(path))
    return [
        Post([_sentence(part, listed) for part in line.split(" | ")], {})
        for line in lines
        if line and not line.startswith("#")
    ]


def _sentence(text: str, listed: WordList) -> list[Token]:
    tokens = []
    entity = ENTITY_MARKS["X"]
    for item in text.split():
        form, _, label = item.rpartition("/")
        if not (form and label) or is_universal(item):
            form, label = item, ""
        if label in ENTITY_MARKS or label == _CONTINUES:
            entity = ENTITY_MARKS.get(label, entity)
            position = "I" if label == _CONTINUES else "B"
            tokens.append(Token(form, lang=NAME, norm=form, entity=f"{position}-{entity}"))
        else:
            tokens.append(_word(form, label.replace("_", " ") or _first_reading(form, listed)))
    return tokens


def _first_reading(form: str, listed: WordList) -> str:
    if form.lower() not in listed:
        return AS_IT_STANDS
    ordinary = (reading.text for reading in listed[form.lower()] if reading.mark not in ENTITY_MARKS)
    return next(ordinary, NOT_UNDERSTOOD)


def _word(form: str, reading: str) -> Token:
    if is_universal(form):
        return Token(form, lang=UNIVERSAL, norm=form, entity=OUTSIDE)
    if reading == NOT_UNDERSTOOD:
        return Token(form)
    norm = form if reading == AS_IT_STANDS else reading
    return Token(form, lang=HINDI.tag if has_devanagari(norm) else ENGLISH.tag, norm=norm, entity=OUTSIDE)
