"""The tokeniser. Every character but white space lands in exactly one token."""

from bisect import bisect_left
from itertools import accumulate, pairwise

import regex

from khichdi.text import patterns as p
from khichdi.text.scripts import nfd

# The first two branches settle nearly every token, so the ordered list of kinds is seldom read.
_TOKEN = regex.compile(
    rf"""(
    [A-Za-z]++ (?: (?! [,?!]*+ [^\ ] ) | (?=\.\.) )
    | (?=[^{p.SPACE}]) (?:
      (?: [.,?!]++ | [@\#][A-Za-z][A-Za-z0-9_]*+ | [0-9]++ | [अ-ह][ँ-्]*+ | . ) (?![^\ ])
      | [{p.INVISIBLE}{p.JOINERS}\ufe0f]* (?:
        (?= [A-Za-z0-9] [A-Za-z0-9_+\-]{{0,63}}+ [.:@] ) (?: {p.LINK} | {p.EMAIL} | {p.DOTTED_NAME} )
        | {p.CLITIC} | {p.HOST} | {p.MENTION} | {p.HASHTAG} | {p.EMOJI} | {p.EMOTICONS}
        | {p.ABBREVIATION} | {p.WORD} | {p.ENTITY} | {p.PUNCTUATION} | [^{p.SPACE}]
      ) [\p{{M}}\p{{Cf}}]*+
    )
    )""",
    p.FLAGS,
)


def scan(text: str) -> list[str]:
    """Gaps and tokens by turns, starting and ending with a gap. Joined, they are the text."""
    return _TOKEN.split(text, concurrent=False)


def restore(parts: list[str], text: str) -> list[str]:
    """Cut `text` where its NFC, in plain letters, was cut into `parts`.

    Equivalent texts decompose alike, so a position in the decomposed text identifies a cut in both.
    """
    positions = list(accumulate(map(len, map(nfd, text)), initial=0))
    cuts = [bisect_left(positions, end) for end in accumulate(map(len, map(nfd, parts)), initial=0)]
    return [text[start:end] for start, end in pairwise(cuts)]
