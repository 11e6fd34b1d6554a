"""The systems of the two papers that Khichdi implements, and the runs that reproduce their tables."""

from importlib.util import find_spec

from khichdi.errors import ModelError

# Loading one of these models imports this package first, so this is where a default install finds out.
if not find_spec("torch"):
    raise ModelError("the papers' models need torch; in Khichdi's folder, run pip install \".[train]\"")
