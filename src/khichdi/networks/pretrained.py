"""Fetching the pretrained encoder, and telling it from any other."""

import logging
import zlib
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError

from khichdi.errors import ModelError
from khichdi.networks.device import frozen_dtype

ENCODER = "FacebookAI/xlm-roberta-large"
TYPICAL_TEXT = (
    "Yaar kal ka match kisne dekha? it ws amazing, but Rohit ne 2 catch chhod diye 😂 "
    "यार कल का match किसने देखा? it was amazing, but Rohit ने 2 catch छोड़ दिए"
)

_REVISIONS = {ENCODER: "c23d21b0620b635a76227c604d44e43a9f0ee389"}
_NEEDED_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def load_pretrained(name: str, device: torch.device) -> tuple[Any, Any]:
    """The encoder and its tokeniser, from a folder, from Hugging Face's cache, or else from Hugging Face."""
    library_log = logging.getLogger("transformers")
    verbosity = library_log.level
    # It would list the checkpoint's unused output layer as a warning.
    library_log.setLevel(logging.ERROR)
    try:
        origin: dict[str, Any] = {
            "revision": _REVISIONS.get(name),
            "local_files_only": Path(name).is_dir() or _is_cached(name),
        }
        # On a CPU, the encoder's dropout adds a quarter to training time.
        model = transformers.AutoModel.from_pretrained(
            name, dtype=frozen_dtype(device), add_pooling_layer=False, hidden_dropout_prob=0.0, **origin
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **origin)
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(
            f"{name}: cannot load this encoder ({str(error).splitlines()[0]}); allow the 2.2 GB download "
            f"from huggingface.co, or name a folder that holds {ENCODER} with --encoder or load(encoder=...)"
        ) from error
    finally:
        library_log.setLevel(verbosity)
    # With no files, the library makes a tokeniser that knows only its special symbols.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise ModelError(f"{name}: this encoder has no tokeniser; put its tokenizer.json beside it")
    return model.to(device), tokenizer


def _is_cached(name: str) -> bool:
    revision = _REVISIONS.get(name)
    found = (huggingface_hub.try_to_load_from_cache(name, file, revision=revision) for file in _NEEDED_FILES)
    return all(isinstance(path, str) for path in found)


def checksum(encoder: Any, tokenizer: Any) -> str:
    """Of a sample of the weights and of the tokeniser's output. It is the same at any precision."""
    sample = torch.cat([layer.output.dense.weight[0] for layer in encoder.encoder.layer])
    weights = sample.detach().bfloat16().float().cpu().numpy().tobytes()
    return f"{zlib.crc32(weights + repr(tokenizer(TYPICAL_TEXT)['input_ids']).encode()):08x}"
