"""Nothing reports home."""

import os
import subprocess
import sys

import pytest

PARSE = "import khichdi; print(khichdi.load()('kal aana').normalized)"


@pytest.mark.parametrize(
    "arguments", [["-m", "khichdi", "parse", "--to", "text", "--text", "kal aana"], ["-c", PARSE]]
)
def test_a_parse_leaves_an_empty_home_folder_empty(tmp_path, arguments):
    inherited = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ
    }
    environment = inherited | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "PYTHONUTF8": "1"}
    run = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, encoding="utf-8")
    assert run.stdout == "कल आना\n"
    assert list(tmp_path.iterdir()) == []
