"""Share links: what one carries (`shared`), and where that is kept (`store`)."""

from cutline.links.shared import Shared
from cutline.links.store import Entry, Store, sweep_for_ever

__all__ = ["Entry", "Shared", "Store", "sweep_for_ever"]
