"""Khichdi analyses Hindi-English code-switched text."""

import importlib
from types import ModuleType

from khichdi.doc import Candidate, Confidence, Doc, Sentence, Token
from khichdi.errors import InputError, KhichdiError, ModelError
from khichdi.pipeline import Pipeline, load

__all__ = [
    "Candidate",
    "Confidence",
    "Doc",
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
