"""What the commands that train have in common."""

import logging
from importlib.util import find_spec

from khichdi.errors import KhichdiError


def start_training_run() -> None:
    """Check for the `train` extra, and send progress to standard error."""
    if missing := [name for name in ("torch", "transformers", "onnx", "gensim") if not find_spec(name)]:
        raise KhichdiError(f'training needs {missing[0]}; in Khichdi\'s folder, run pip install ".[train]"')
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("khichdi").setLevel(logging.INFO)
