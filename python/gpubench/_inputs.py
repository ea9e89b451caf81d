"""A case's inputs: saved before the first call, given fresh values in place, and put back."""

import dataclasses
import itertools
import sys
from collections.abc import Iterable
from typing import Any

from . import _arrays, _reachable, _tolerance
from ._arrays import Array
from ._case import Case

_refreshes = itertools.count(1)


@dataclasses.dataclass
class _Saved:
    name: str
    array: Array  # the user's memory
    values: Array  # a copy of it as it first was
    extent: range
    is_input: bool  # the others are only put back: output buffers, scratch, packed weights


def _fresh(values: Array, knee: float) -> Array:
    """Each value times a factor between 0.5 and 1 that grows with its size.

    The factor depends on the value alone. So copies, transposes and wider copies of an input
    still match it, and what was sorted, symmetric, positive, zero or infinite stays so. It is not
    linear, so an answer that was computed beforehand and then treated alike does not match.
    """
    dtype = _arrays.dtype_name(values)
    if not dtype.startswith(("float64", "complex")):
        values = _arrays.cast(values, "float32")
    return values * (1 - 0.5 / (1 + abs(values) / knee))


def _can_rotate(values: Array) -> bool:
    """A sorted vector may hold bin edges, which must stay in order."""
    return values.ndim > 1 or (values.ndim == 1 and not (values[1:] >= values[:-1]).all())


def _touches(extent: range, others: Iterable[range]) -> bool:
    return any(_arrays.overlap(extent, other) for other in others)


class Inputs:
    """The arrays that a case's callable and its reference can read.

    The inputs among them are those that the user named, as arguments or in `inputs`. Where none
    were named they are the arrays that both functions close over, and failing that, all.
    """

    def __init__(self, case: Case) -> None:
        named = _reachable.arrays_from(case.args, "args")
        listed = _reachable.arrays_from(case.inputs, "inputs")
        own = _reachable.arrays_from(case.fn, "fn")
        theirs = _reachable.arrays_from(case.reference, "reference")
        own_extents = [_arrays.extent(array) for _, array in own]
        shared = [entry for entry in theirs if _touches(_arrays.extent(entry[1]), own_extents)]

        self.are_named = case.inputs is not None or bool(named and not shared)
        self.are_shared = self.are_named or bool(named or shared)
        if case.inputs is not None:
            chosen, others = listed, named
        else:
            chosen, others = (named + shared) or (own + theirs), own + theirs
        self.has_any = bool(chosen)  # false under `inputs=[]`, and for a call that reads no array
        chosen_ids = {id(array) for _, array in chosen}
        unique: dict[int, tuple[str, Array]] = {}
        for name, array in chosen + others:
            unique.setdefault(id(array), (name, array))

        given = chosen if self.are_shared else own
        self.dtypes = {_arrays.dtype_name(array) for _, array in given}  # that the callable gets
        # A PyTorch module changes its buffers by design, as batch norm does its running mean.
        self.state = {name for name, _ in shared if "._buffers[" in name}
        self._named = [_arrays.extent(array) for _, array in named + listed]
        self.args = self._first_args = case.args
        self._immutable_ids = {id(a) for _, a in chosen if _arrays.framework(a) == "jax"}
        self._knee: float | None = None  # of the scaling
        self._rotates = False
        self._reached = own_extents + [_arrays.extent(array) for _, array in theirs]
        self._saved: list[_Saved] = []
        names: set[str] = set()
        for name, array in unique.values():
            if _arrays.is_writable(array):
                memory = _arrays.memory_of(array)
                extent, is_input = _arrays.extent(array), id(array) in chosen_ids
                if name in names:  # two functions may each have an x
                    name = f"{name} #{len(self._saved)}"
                names.add(name)
                self._saved.append(_Saved(name, memory, _arrays.copy(memory), extent, is_input))

    @property
    def are_fresh(self) -> bool:
        return self._knee is not None or self._rotates

    def reaches(self, array: Array) -> bool:
        """Whether the callable or the reference closes over the array's memory."""
        return _touches(_arrays.extent(array), self._reached)

    def resets(self, array: Array) -> bool:
        return _touches(_arrays.extent(array), (saved.extent for saved in self._saved))

    def disregard(self, answers: Iterable[Array]) -> None:
        """An array that the reference returns is taken for its output buffer or a stored answer.

        It stays an input if the user named it, or if both functions work in place on it alone.
        """
        extents = [_arrays.extent(array) for array in answers]
        inputs = [saved for saved in self._saved if saved.is_input]
        returned = [
            saved
            for saved in inputs
            if _touches(saved.extent, extents) and not _touches(saved.extent, self._named)
        ]
        if len(returned) < len(inputs) or not self.are_shared:
            for saved in returned:
                saved.is_input = False

    def choose_fresh_values(self) -> None:
        # Steps of the golden ratio never repeat, so no two refreshes give the same values.
        self._knee = 0.5 + 1.5 * (next(_refreshes) * 0.6180339887498949 % 1)
        self._rotates = False

    def choose_rotated_rows(self) -> None:
        """For an answer that scaling leaves as it was, such as an argmax or a mask."""
        self._knee, self._rotates = None, True

    def choose_first_values(self) -> None:
        self._knee, self._rotates = None, False

    def reset(self) -> None:
        """Writes the chosen values, over whatever calls have made of them."""
        for saved in self._saved:
            _arrays.write(saved.array, (), saved.values)
        self.args = self._first_args
        if not self.are_fresh:
            return
        # Values come from the copies, so an array that overlaps another is not scaled twice.
        for saved in self._saved:
            if saved.is_input and self._refreshes(saved.values):
                self._write_fresh(saved.array, saved.values)
        if self._immutable_ids:
            self.args = tuple(map(self._with_fresh_jax_arrays, self.args))

    def _with_fresh_jax_arrays(self, argument: Any) -> Any:
        """JAX's arrays cannot be written, so those that are arguments are replaced."""
        jax = sys.modules["jax"]

        def replace(leaf: Any) -> Any:
            if id(leaf) not in self._immutable_ids or not self._refreshes(leaf):
                return leaf
            values = _arrays.for_arithmetic(leaf)
            if self._knee is None:
                values = _arrays.namespace(values).roll(values, 1, 0)
            else:
                values = _fresh(values, self._knee).astype(leaf.dtype)
            # jit compiles again for an array that differs from the last in being committed.
            return jax.device_put(values, leaf.sharding if leaf.committed else None)

        if not any(id(leaf) in self._immutable_ids for leaf in jax.tree_util.tree_leaves(argument)):
            return argument
        return jax.block_until_ready(jax.tree_util.tree_map(replace, argument))

    def contents(self) -> dict[str, Array]:
        """The inputs' memory, by name."""
        return {saved.name: saved.array for saved in self._saved if saved.is_input}

    def changed(self, outputs: Iterable[Array] = ()) -> set[str]:
        """The names of the inputs, other than `outputs`, that differ from what reset() wrote."""
        returned = [_arrays.extent(array) for array in outputs]
        return {
            saved.name
            for saved in self._saved
            if saved.is_input and not _touches(saved.extent, returned) and self._differs(saved)
        }

    def _differs(self, saved: _Saved) -> bool:
        wanted = saved.values
        if self._refreshes(wanted):
            wanted = _arrays.copy(wanted)
            self._write_fresh(wanted, saved.values)
        return _tolerance.difference(saved.array, wanted, 0, 0) is not None

    def _refreshes(self, first: Array) -> bool:
        """Whether an input with these first values gets others. Integers may be indices."""
        if not (self.are_fresh and _arrays.is_floating(first)):
            return False
        return not self._rotates or _can_rotate(_arrays.for_arithmetic(first))

    def _write_fresh(self, target: Array, first: Array) -> None:
        if self._knee is None:
            target[1:], target[:1] = first[:-1], first[-1:]
            return
        values = _arrays.for_arithmetic(first)
        for piece in _arrays.pieces(tuple(values.shape)):
            _arrays.write(target, piece, _fresh(values[(*piece, ...)], self._knee))
