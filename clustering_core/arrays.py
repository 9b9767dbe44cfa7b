"""The array types that the steps pass to each other."""

import base64
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_BLOCK = 2**18  # cells written out at a time
_SPARSE_WIDTH, _SPARSE_SHARE = 200, 0.06


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A long matrix held without its zeros, as a column for each category makes many.

    It reads as the full array does: `matrix[rows]` is an ordinary array, equal to the last bit. So
    a step that takes a sample, or a block at a time, needs no code of its own for it.
    """

    stored: "csr_array[Any]"
    steps: tuple[Callable[[Floats], Floats], ...] = ()  # rows go through these as they are read

    def __len__(self) -> int:
        return int(self.stored.shape[0])

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self), self[:0].shape[1]

    @property
    def size(self) -> int:
        return len(self) * self.shape[1]

    @property
    def nbytes(self) -> int:
        return self.stored.data.nbytes + self.stored.indices.nbytes + self.stored.indptr.nbytes

    def __getitem__(self, at: Any) -> Floats:
        """By rows, or as `[:, columns]`."""
        if isinstance(at, tuple):
            if self.steps:
                return np.asarray(by_blocks(self, lambda block: block[:, at[1]])[at[0]])
            return np.asarray(self.stored[:, at[1]].toarray()[at[0]])
        if isinstance(at, int | np.integer):
            return np.asarray(self[[at]][0])
        rows: Floats = self.stored[at].toarray()
        for step in self.steps:
            rows = step(rows)
        return rows

    def take(self, rows: Ints, axis: Literal[0]) -> Floats:
        return self[rows]

    def __array__(self, *_: object, **__: object) -> Floats:
        """Or NumPy would quietly read it a row at a time."""
        raise TypeError("Take some rows of a sparse matrix, or [:] for all of them.")

    def blocks(self) -> Iterator[Floats]:
        step = max(_BLOCK // self.shape[1], 16)
        return (self[start : start + step] for start in range(0, len(self), step))

    def min(self, axis: Literal[0]) -> Floats:
        return np.asarray(np.min([block.min(axis) for block in self.blocks()], axis))

    def max(self, axis: Literal[0]) -> Floats:
        return np.asarray(np.max([block.max(axis) for block in self.blocks()], axis))

    def mean(self, axis: Literal[0]) -> Floats:
        return np.asarray(sum(block.sum(axis) for block in self.blocks()) / len(self))

    def var(self, axis: Literal[0]) -> Floats:
        mean = self.mean(axis)
        return mapped(self, lambda rows: np.square(rows - mean)).mean(axis)


Matrix = Floats | SparseMatrix
Held: TypeAlias = "Floats | csr_array[Any]"
M = TypeVar("M", bound=Matrix)


def subset(matrix: M, rows: Ints | Flags | slice) -> M:
    """For more rows than a sample: those of a sparse matrix stay sparse."""
    if isinstance(matrix, SparseMatrix):
        return cast(M, replace(matrix, stored=matrix.stored[rows]))
    return cast(M, matrix[rows])


def mapped(matrix: M, step: Callable[[Floats], Floats]) -> M:
    """Each row put through `step`: at once or, if the matrix is sparse, whenever it is read."""
    if isinstance(matrix, SparseMatrix):
        return cast(M, replace(matrix, steps=(*matrix.steps, step)))
    return cast(M, step(matrix))


def by_blocks(matrix: Matrix, find: Callable[[Floats], Any]) -> NDArray[Any]:
    """What `find` gives for each row, with only a block of a sparse matrix written out at once."""
    if not isinstance(matrix, SparseMatrix):
        return np.asarray(find(matrix))
    first = find(matrix[:1])
    found, start = np.empty((len(matrix), *first.shape[1:]), first.dtype), 0
    for block in matrix.blocks():
        found[start : (start := start + len(block))] = find(block)
    return found


def held(matrix: Matrix) -> Held:
    """For a product or a library, which take either kind: sparse if it can be."""
    if not isinstance(matrix, SparseMatrix):
        return matrix
    return matrix[:] if matrix.steps else matrix.stored


def for_products(matrix: Matrix) -> Matrix:
    """The same rows, held sparse if they are wide and empty enough to multiply sooner that way."""
    if isinstance(matrix, SparseMatrix) or matrix.shape[1] < _SPARSE_WIDTH:
        return matrix
    if np.count_nonzero(filled := matrix != 0) > _SPARSE_SHARE * matrix.size:
        return matrix
    from scipy.sparse import csr_array

    at = np.divmod(np.flatnonzero(filled), matrix.shape[1])  # sooner than SciPy finds them
    return SparseMatrix(csr_array((matrix[at], at), matrix.shape))


def centred(matrix: M, origin: Floats) -> M:
    """The rows less `origin`. Sparse ones stay so if most share its values, as with a median."""
    if not isinstance(matrix, SparseMatrix) or matrix.steps:
        return mapped(matrix, lambda rows: rows - origin)
    origins = type(matrix.stored)(origin[None])[np.zeros(len(matrix), np.int32)]
    return cast(M, SparseMatrix(matrix.stored - origins))


def largest(matrix: Matrix) -> float:
    """The size of its largest value; NaN if it holds one."""
    values = values if isinstance(values := held(matrix), np.ndarray) else values.data
    return float(np.maximum(-values.min(initial=0), values.max(initial=0)))


def packed(flags: Flags) -> str:
    """A bit for each, deflated and in base 64."""
    return base64.b64encode(zlib.compress(np.packbits(flags).tobytes(), 9)).decode()


def unpacked(text: str, count: int) -> Flags | None:
    """None if the text is damaged. It inflates no more than `count` bits."""
    try:
        bits = zlib.decompressobj().decompress(base64.b64decode(text), count // 8 + 1)
    except (ValueError, zlib.error):
        return None
    whole = np.frombuffer(bits.ljust(count // 8 + 1, b"\0"), np.uint8)
    return np.unpackbits(whole, count=count).view(bool)
