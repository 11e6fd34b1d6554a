"""Errors whose message is one line that names the cause and the place."""


class KhichdiError(Exception):
    """Anything that the user can put right."""


class InputError(KhichdiError, ValueError):
    """A text, file or argument that cannot be used."""


class ModelError(KhichdiError):
    """A model that is missing, damaged or too new, or that lacks something it needs."""
