"""Khichdi analyses Hindi-English code-switched text."""

import importlib
import os
from types import ModuleType

# onnxruntime and the Hugging Face client report their use unless told not to before they start.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from khichdi.doc import Candidate, Confidence, Doc, Entity, Sentence, Token
from khichdi.errors import InputError, KhichdiError, ModelError
from khichdi.pipeline import Pipeline, load

__all__ = [
    "Candidate",
    "Confidence",
    "Doc",
    "Entity",
    "InputError",
    "KhichdiError",
    "ModelError",
    "Pipeline",
    "Sentence",
    "Token",
    "load",
]


def __getattr__(name: str) -> ModuleType:
    """`khichdi.spark` needs an extra, so it is imported on first use."""
    if name == "spark":
        return importlib.import_module("khichdi.spark")
    raise AttributeError(f"module 'khichdi' has no attribute {name!r}")
