"""What the tests of the command share."""

import json
from pathlib import Path


def write(name, content):
    Path(name).write_bytes(content.encode())
    return name


def json_lines(text):
    return list(map(json.loads, text.splitlines()))


def assert_fails(result, *words):
    assert result.code == 1 and result.err.count("\n") == 1, result
    assert all(word in result.err for word in words), result
