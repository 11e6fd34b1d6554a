"""The fast network's files."""

from collections.abc import Mapping

import numpy as np

from khichdi.storage.arrays import Array

EMBEDDINGS = "embeddings.safetensors"
QUERIES = "queries"
# In format 1 the encoder's graph has all these outputs. In format 2 all but the first have their own.
ENCODER_OUTPUTS = ("states", "lang", "upos", QUERIES)


def reading_vectors(arrays: Mapping[str, Array]) -> Array:
    """[rows, width]; no rows if the model does not normalise."""
    if "classes" in arrays:  # format 1 has a table for each language
        return np.concatenate(arrays["classes"]).astype(np.float32)
    if "readings" not in arrays:
        return np.zeros((0, 0), np.float32)
    vectors: Array = arrays["readings"] * arrays["readings.scale"]
    return vectors
