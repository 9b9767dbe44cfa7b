"""Share links: what one carries (`shared`), and where that is kept (`store`)."""

from cutline.links.shared import Shared
from cutline.links.store import Entry, Store, start_sweeping

__all__ = ["Entry", "Shared", "Store", "start_sweeping"]
