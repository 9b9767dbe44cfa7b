"""Share links: what one carries (`shared`), and where that is kept (`store`)."""

from importlib import import_module
from typing import TYPE_CHECKING

from cutline.links.shared import Shared

if TYPE_CHECKING:
    from cutline.links.store import Store
else:

    def __getattr__(name: str) -> object:
        """SQLAlchemy loads when a link first needs it, and not before the first chart."""
        if name != "Store":
            raise AttributeError(name)
        return import_module("cutline.links.store").Store


__all__ = ["Shared", "Store"]
