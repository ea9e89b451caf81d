"""One case while the library measures it: its launches, and the checks on what they return."""

import contextlib
import functools
import inspect
import math
import numbers
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from . import _arrays, _outputs
from ._arrays import Array
from ._case import Case
from ._inputs import Inputs
from ._library import Error
from ._outputs import Leaves
from ._tolerance import EXACT

_STORED_REFERENCE = "the reference ignores the inputs"

# A first call or two may start threads for good, as a compiler's pool does. The library warms up
# with more calls than this, so the watching ends before the timing starts.
_WATCHED_CALLS = 3


class Wrong(Exception):
    """The callable's output is not the reference's."""


def _takes_arguments(function: Callable[..., Any]) -> bool:
    try:
        return bool(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # written in C
        return True


def _is_pending(leaf: Any, on_gpu: bool) -> bool:
    """Whether the work behind a returned value may still be to do, unseen by the timer."""
    if _arrays.framework(leaf) == "jax":
        return not on_gpu  # on the CPU, JAX computes in threads of its own
    return _arrays.is_array_like(leaf) and not isinstance(leaf, numbers.Number)


def _refuse_unstarted(path: str, leaf: Any) -> None:
    """Calling a generator function or an `async def` runs none of its body."""
    if inspect.iscoroutine(leaf):
        leaf.close()  # or Python warns that it was never awaited
        raise Wrong(f"{path} is a coroutine, which has not run; measure `lambda: asyncio.run(f())`")
    if inspect.isgenerator(leaf) or inspect.isasyncgen(leaf) or isinstance(leaf, map | filter):
        raise Wrong(f"{path} does its work only as it is read; measure `lambda: list(f())`")


def _finish(output: Any) -> None:
    for _, leaf in _outputs.walk(output):
        if _arrays.framework(leaf) == "jax":
            leaf.block_until_ready()
        elif _arrays.is_array_like(leaf):
            _arrays.adopt(leaf)


class Trial:
    """The library calls launch and check; times many launches; calls refresh, launch and check;
    and then teardown.

    The callable always runs before the reference, and the reference on restored inputs. So the
    callable finds no right answer lying in memory, and cannot change the question.
    """

    def __init__(self, case: Case, on_gpu: bool, warn: Callable[[str], None]) -> None:
        self._case, self._on_gpu, self._warn = case, on_gpu, warn
        self._args = case.args
        self._output: Any = None
        self._launches = 0  # since the inputs were last reset
        self._finishes: bool | None = None  # whether a launch must complete its output
        self._threaded_calls: int | None = 0  # first calls in a row that left a new thread running
        self._first: Leaves | None = None  # the output that passed the first check
        self._poisoned: list[tuple[Callable[[], Array], Array]] = []  # where, and what was there
        self._inputs: Inputs | None = None
        if case.reference is not None:
            with self._own_work():
                self._inputs = Inputs(case)

    def launch(self) -> None:
        self._output = None  # freed first, so that an allocator hands out the same memory again
        self._launches += 1
        if self._threaded_calls is None:
            self._output = self._case.fn(*self._args)
        else:
            self._launch_watching_threads(self._threaded_calls)
        if self._finishes is None:
            leaves = list(_outputs.walk(self._output))
            for path, leaf in leaves:
                _refuse_unstarted(path, leaf)
            self._finishes = any(_is_pending(leaf, self._on_gpu) for _, leaf in leaves)
            if not self._inputs and (lazy := self._subclass_among_outputs(())):
                self._warn(lazy)
        if self._finishes:
            _finish(self._output)

    def _launch_watching_threads(self, earlier: int) -> None:
        """The timer sees a thread's work only if that happens to start while it samples."""
        before = set(threading.enumerate())
        self._output = self._case.fn(*self._args)
        self._threaded_calls = earlier + 1 if set(threading.enumerate()) - before else None
        if self._threaded_calls == _WATCHED_CALLS:
            raise Wrong(
                "each call leaves a new thread running, whose work is not timed; join it inside "
                "the call"
            )

    def refresh(self) -> None:
        assert self._inputs
        self._inputs.choose_fresh_values()
        self._prepare()

    def check(self) -> None:
        """Raises Wrong, or warns of what it cannot be sure about."""
        actual, problem = self._compare()
        if self._first is None:
            if problem:
                raise Wrong(problem)
            self._first = actual
        elif problem:
            self._judge_late_problem(actual, problem)
        elif self._could_be_cached(actual):
            self._warn(
                "fresh inputs leave the answer as it was, as integers do, so a cached answer would "
                "pass too; `inputs=[]` says that you trust the callable"
            )

    def teardown(self) -> None:
        self._output = self._first = None
        if self._inputs:
            self._inputs.choose_first_values()
            with self._own_work():
                self._inputs.reset()
                for find, values in self._poisoned:
                    if (array := find()) is not None:
                        _arrays.write(_arrays.memory_of(array), (), values)

    def note_on_failure(self) -> str:
        """A line to follow an exception's traceback, or nothing."""
        if not (self._inputs and self._inputs.are_fresh):
            return ""
        return "\nThis was on fresh inputs, scaled by 0.5 to 1; `inputs=` says which may change."

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        _arrays.synchronise(self._on_gpu)
        try:
            with _arrays.own_arithmetic():
                yield
        except Wrong:
            raise
        except Exception as error:  # most often, too little memory for the copies
            raise Error("gpubench could not copy or compare the case's arrays") from error
        _arrays.synchronise(self._on_gpu)

    def _prepare(self) -> None:
        """Makes ready for a launch that will be checked."""
        assert self._inputs
        with self._own_work():
            self._poison_output()
            self._inputs.reset()
        self._args, self._launches = self._inputs.args, 0

    def _poison_output(self) -> None:
        """Spoils the last output, whose memory the next call may return without writing it."""
        assert self._inputs
        for leaf in _outputs.arrays_in(dict(_outputs.walk(self._output))):
            if not _arrays.is_writable(leaf) or self._inputs.resets(leaf):
                continue
            memory = _arrays.memory_of(leaf)
            # Memory that is the output's alone must be free to go back to its allocator, poisoned.
            is_kept = _arrays.is_view(leaf) or self._inputs.reaches(leaf)
            find = functools.partial(_arrays.memory_of, leaf) if is_kept else weakref.ref(leaf)
            self._poisoned.insert(0, (find, _arrays.copy(memory)))
            memory[...] = math.nan if _arrays.is_floating(leaf) else 0x55

    def _subclass_among_outputs(self, allowed: tuple[type, ...]) -> str | None:
        for path, leaf in _outputs.walk(self._output):
            if _arrays.is_foreign_subclass(leaf) and type(leaf) not in allowed:
                return (
                    f"{path} is of the array subclass {type(leaf).__name__}, which can put off its "
                    "work until it is read; return a plain array"
                )
        return None

    def _call_reference(self) -> Any:
        assert self._inputs
        reference = self._case.reference
        if not callable(reference):
            return reference
        return reference(*self._inputs.args) if _takes_arguments(reference) else reference()

    def _compare(self) -> tuple[Leaves, str | None]:
        """A copy of the last launch's output, and how it differs from the reference's."""
        inputs = self._inputs
        assert inputs
        if self._launches != 1:  # a call that works in place has moved on from the inputs
            self._prepare()
            self.launch()
        with self._own_work():
            returned = _outputs.leaves(self._output)
            actual = _outputs.copy(returned)
            changed = inputs.changed(_outputs.arrays_in(returned))
            written = {name: _arrays.copy(inputs.contents()[name]) for name in changed}
            inputs.reset()
        answer = self._call_reference()
        with self._own_work():
            classes = tuple(type(leaf) for _, leaf in _outputs.walk(answer))
            if lazy := self._subclass_among_outputs(classes):
                raise Wrong(lazy)
            expected = _outputs.leaves(answer)
            also_changed = inputs.changed() if changed or answer is None else set()
            if answer is None:  # both work in place, and what they write is their output
                if not also_changed:
                    raise Wrong("the reference returned None, and changed no input")
                actual = {name: written.get(name) for name in sorted(also_changed)}
                expected = {name: inputs.contents()[name] for name in sorted(also_changed)}
            else:
                inputs.disregard(_outputs.arrays_in(expected))
            problem = _outputs.mismatch(actual, expected, self._case.tolerance, inputs.dtypes)
            if problem and inputs.are_fresh and self._is_first_output(expected):
                # The reference did not follow the inputs: it returns an answer made beforehand.
                problem = _STORED_REFERENCE
        if inputs.are_shared and (names := sorted(changed - also_changed - inputs.state)):
            self._warn(
                f"the callable changed its input {', '.join(names)}, so the timed calls did not "
                "all get the same values; return what it writes, or leave that out of `inputs`"
            )
        return actual, problem

    def _is_first_output(self, found: Leaves) -> bool:
        assert self._inputs and self._first is not None
        return not _outputs.mismatch(self._first, found, self._case.tolerance, self._inputs.dtypes)

    def _is_stale(self, actual: Leaves) -> bool:
        """Whether it is the very output of the first call."""
        assert self._first is not None
        with self._own_work():
            return not _outputs.mismatch(actual, self._first, EXACT)

    def _could_be_cached(self, on_scaled: Leaves) -> bool:
        """Whether the callable has yet to give a new and right answer."""
        inputs = self._inputs
        if not (inputs and inputs.has_any and self._is_stale(on_scaled)):
            return False
        if not inputs.are_shared:  # a stored answer may be among them, and would be rotated too
            return True
        inputs.choose_rotated_rows()
        # Rotated rows may be no valid input, or part an array from its transposed copy. So a
        # failure on them does not make the callable wrong.
        try:
            self._prepare()
            self.launch()
            actual, problem = self._compare()
        except Exception:
            return True
        return bool(problem) or self._is_stale(actual)

    def _judge_late_problem(self, actual: Leaves, problem: str) -> None:
        """The first call was right, and one on fresh inputs was not."""
        inputs = self._inputs
        assert inputs
        if problem is not _STORED_REFERENCE:
            if inputs.are_shared and self._is_stale(actual):
                raise Wrong(f"on fresh inputs the callable gave its earlier answer: {problem}")
            if inputs.are_named:
                raise Wrong(f"the first call was right, but on fresh inputs {problem}")
        # The inputs were a guess, and fresh values may have parted one from something made of it.
        inputs.choose_first_values()
        self._prepare()
        self.launch()
        if again := self._compare()[1]:
            raise Wrong(f"the first call was right, but after the timing {again}")
        if problem is not _STORED_REFERENCE:
            self._warn(
                f"the callable is right on the first inputs only; on fresh ones {problem}. Either "
                "it did work beforehand, or it reads an array that was made from an input: name "
                "the true inputs with `inputs=`"
            )
