"""JSON that gives back the values that it was given: `1.10` stays `1.10`, and `1e400` is not `Infinity`."""

import json
import math
from base64 import b64encode
from datetime import date, time
from decimal import Decimal
from typing import Any

import orjson

# Far beyond real records, and within what pickle and the encoders can recurse through.
MAX_DEPTH = 100


class Number(float):
    """A number that Python would spell otherwise than its file does."""

    text: str

    def __new__(cls, text: str) -> "Number":
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return Number, (self.text,)

    def __repr__(self) -> str:
        return self.text


def _fraction(text: str) -> float:
    value = float(text)
    # Encoders differ in how they write an exponent.
    return value if repr(value) == text and "e" not in text else Number(text)


def _integer(text: str) -> float:
    return Number(text) if text == "-0" or len(text) > 20 else int(text)


DECODER = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, parse_constant=Number)
_ENCODERS = {escaped: json.JSONEncoder(ensure_ascii=escaped, default=str) for escaped in (False, True)}


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return False
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    return True


def to_json(value: Any) -> str:
    """JSON on one line."""
    try:
        line = orjson.dumps(value, _fragment).decode()
    except orjson.JSONEncodeError:  # half a surrogate pair, or an integer over 64 bits
        line = spaced_json(value)
    # JSON allows these as they are, but some readers end a line at them.
    return line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").replace("\x85", r"\u0085")


def _fragment(value: Any) -> orjson.Fragment:
    return orjson.Fragment(spaced_json(value))


def spaced_json(value: Any, *, ensure_ascii: bool = False) -> str:
    """As `json.dumps` writes it, but with each Number as it was read."""
    encode = _ENCODERS[ensure_ascii].encode

    def written(part: Any) -> str:
        if isinstance(part, dict):
            members = [f"{encode(str(key))}: {written(item)}" for key, item in part.items()]
            return "{" + ", ".join(members) + "}"
        if isinstance(part, list | tuple):
            return "[" + ", ".join(map(written, part)) + "]"
        return part.text if isinstance(part, Number) else encode(part)

    return written(value)


def as_json_value(value: Any) -> Any:
    """A value from a typed table, such as a date or a decimal, in JSON's own types."""
    if value is None or type(value) in (str, int, bool, Number):
        return value
    match value:
        case dict():
            return {key: as_json_value(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(as_json_value, value))
        case float() if math.isnan(value):  # how pandas marks a missing value
            return None
        case float() if math.isfinite(value):
            return value
        case Decimal():
            return Number(f"{value:f}")
        case date() | time():
            return value.isoformat()
        case bytes():
            return b64encode(value).decode()
    return str(value)


def as_text(value: Any) -> str:
    """A value for a cell that holds only text."""
    if type(value) is float and math.isfinite(value):
        return repr(value)
    value = as_json_value(value)
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value)
