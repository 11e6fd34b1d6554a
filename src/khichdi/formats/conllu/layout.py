"""Where each value is in a word's line, and how it is spelled there."""

import re

from khichdi.fields import OUTPUTS, WITH_CONFIDENCE
from khichdi.languages import MIXED, NAME, OTHER

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(len(COLUMNS))
BLANK = "_"

IN_COLUMNS = [(COLUMNS.index(output.conllu), output) for output in OUTPUTS if output.conllu in COLUMNS]
KEYS = {output.name: output.conllu.removesuffix("=") for output in OUTPUTS if output.conllu not in COLUMNS}
TAG_KEY, NORM_KEY, ISO_KEY = KEYS["lang"], KEYS["norm"], "Lang"
# The language and the norm have rules of their own.
TAG_KEYS = {field: key for field, key in KEYS.items() if field not in ("lang", "norm")}
CONFIDENCE_KEYS = {field: f"{field.capitalize()}Conf" for field in WITH_CONFIDENCE}
START_CONFIDENCE_KEY = "StartConf"
# A blank in FEATS asks for a prediction, so this says that a word has none.
FEATS_KEY, NO_FEATS = "Feats", "None"
SPACE_KEY = "SpaceAfter"
NO_SPACE = f"{SPACE_KEY}=No"

COMMENT = re.compile(r"#\s*(newdoc id|sent_id|text|meta)\s*=\s*(.*)")
RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
EMPTY_NODE = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")

_ESCAPE = re.compile(r"\\[\\p]")
# UD gives each code-switched variety a private-use code, such as qhe.
_VARIETY = re.compile("q[a-t][a-z]")

Row = list[str]
Items = dict[str, str]


def misc_items(misc: str) -> Items:
    items = {}
    for item in misc.split("|"):
        key, _, value = item.partition("=")
        if value:
            items[key] = value
    return items


def escape(norm: str) -> str:
    return norm.replace("\\", "\\\\").replace("|", r"\p")


def unescape(norm: str) -> str:
    return _ESCAPE.sub(lambda found: "|" if found[0] == r"\p" else "\\", norm) if "\\" in norm else norm


def iso_code(tag: str) -> str | None:
    """The tag as a value of `Lang=`, if it names a language."""
    code = tag.lower()
    return code if len(code) <= 3 and code != NAME else None


def is_variety(code: str) -> bool:
    return _VARIETY.fullmatch(code) is not None


def language_tag(items: Items) -> str | None:
    """`CSID=`, or failing that what `Lang=` implies. That is an ISO code, in which "ne" is Nepali."""
    if tag := items.get(TAG_KEY):
        return tag
    code = items.get(ISO_KEY)
    if code == NAME:
        return OTHER
    return MIXED if code and is_variety(code) else code
