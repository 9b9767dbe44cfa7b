"""What each cluster is called and coloured in a figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import wrap
from typing import Self

from clustering_core.arrays import Ints
from clustering_core.explaining import NOISE
from clustering_core.figures.colours import NOISE_COLOUR, PALETTE, colour, colour_slots
from clustering_core.figures.text import literal
from clustering_core.run import Run

MOST_DRAWN = 30


@dataclass(frozen=True, eq=False)
class Legend:
    """Cluster 0 is noise."""

    names: tuple[str, ...]
    slots: Ints

    @classmethod
    def of(cls, run: Run, names: tuple[str, ...]) -> Self:
        return cls(names, colour_slots(run))

    def title(self, cluster: int) -> str:
        """Plain text, such as "2 · High income"."""
        return f"{cluster} · {self.names[cluster - 1]}" if cluster else NOISE

    def label(self, cluster: int, width: int = 40, lines: int = 1) -> str:
        """The title, ready for Plotly."""
        if lines == 1:
            return literal(self.title(cluster), width)
        wrapped = wrap(self.title(cluster), width, max_lines=lines, placeholder="…")
        return "<br>".join(map(literal, wrapped))

    def code(self, cluster: int) -> str:
        """The colour as "#rrggbb"."""
        return colour(self.slots[cluster - 1]) if cluster else NOISE_COLOUR

    def colour(self, cluster: int, opacity: float = 1) -> str:
        red, green, blue = bytes.fromhex(self.code(cluster)[1:])
        return f"rgba({red},{green},{blue},{opacity})"

    def is_square(self, cluster: int) -> bool:
        """Every second time round the palette, dots change their shape."""
        return bool(cluster and self.slots[cluster - 1] // len(PALETTE) % 2)

    def drawn(self, clusters: Iterable[int]) -> list[int]:
        """The largest of these clusters, and the noise."""
        return [int(cluster) for cluster in clusters if cluster <= MOST_DRAWN]
