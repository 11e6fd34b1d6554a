"""Trees and reports to look at. Nothing here needs a script or an outside asset."""

from khichdi.formats.html.drawing import picture
from khichdi.formats.html.posts import fragment, page

__all__ = ["fragment", "page", "picture"]
