"""Spellings that readers accept alike, such as हूँ and हूं, or गए and गये."""

import re
import unicodedata

_SAME_WORD = {"यह": "ये", "वह": "वो", "ना": "न"}
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("(?<![डढ])़|[\u200c\u200d\\s-]", ""),
        ("ँ|ङ्|ञ्|ण्(?=[टठडढ])|न्(?=[तथदधसचजटड])|म्(?=[पफबभ])", "ं"),
        ("ॉ", "ा"),
        ("ऑ", "आ"),
        ("(?<=[^्])ये", "ए"),
        ("(?<=[^्])यी", "ई"),
        ("’", "'"),
    )
]


def fold(word: str) -> str:
    """One string for all of a word's variants, whatever their case, spaces and hyphens."""
    if word.isascii() and word.isalpha():
        return word.lower()
    parts = unicodedata.normalize("NFC", word).casefold().split()
    word = " ".join([_SAME_WORD.get(part, part) for part in parts])
    for pattern, replacement in _RULES:
        word = pattern.sub(replacement, word)
    return word
