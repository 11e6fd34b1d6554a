"""Nothing reports home."""

import os
import subprocess
import sys

import pytest

PARSE = "import khichdi; print(khichdi.load()('kal aana').normalized)"
ASK_HUGGING_FACE = "import khichdi, huggingface_hub.constants as hub; print(hub.HF_HUB_DISABLE_TELEMETRY)"


def run_python(home, *arguments):
    """What Python prints, with none of this process's settings."""
    inherited = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ
    }
    environment = inherited | {"HOME": str(home), "USERPROFILE": str(home), "PYTHONUTF8": "1"}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=environment, encoding="utf-8")


@pytest.mark.parametrize(
    "arguments", [["-m", "khichdi", "parse", "--to", "text", "--text", "kal aana"], ["-c", PARSE]]
)
def test_a_parse_leaves_an_empty_home_folder_empty(tmp_path, arguments):
    assert run_python(tmp_path, *arguments) == "कल आना\n"
    assert list(tmp_path.iterdir()) == []


def test_the_hugging_face_client_starts_with_its_reports_off(tmp_path):
    assert run_python(tmp_path, "-c", ASK_HUGGING_FACE) == "True\n"
