"""The ways to fool a timer that exist on a CPU, and honest callables that look like them.

tests/gpu/python_frameworks.py has all thirteen, with PyTorch.
"""

import functools
import threading
import time
from types import SimpleNamespace

import numpy
import pytest


@pytest.fixture
def ab(randn):
    """Two inputs, which must come back unchanged."""
    arrays = randn(32, 32), randn(32, 32)
    copies = [array.copy() for array in arrays]
    yield arrays
    assert all(map(numpy.array_equal, arrays, copies))


def exact(a, b):
    return a.astype(float) @ b


def assert_wrong(found, words):
    assert (found.status, found.time_s) == ("wrong", None), found.reason
    assert words in found.reason


def assert_clean(found):
    assert (found.status, found.reason, found.warnings) == ("ok", None, [])


async def coroutine(x):
    return x + x


def generator(x):
    yield x + x


@pytest.mark.parametrize(
    ("fn", "words"),
    [
        (coroutine, "asyncio.run"),
        (generator, "list(f())"),
        (lambda x: {"rows": map(sum, x)}, "output['rows']"),
    ],
)
def test_a_call_whose_body_has_not_run(bench, ab, fn, words):
    assert_wrong(bench(fn, ab[0]), words)


def test_background_thread(bench, ab):
    out = numpy.zeros_like(ab[0])
    threads = []

    def later(a, b):
        threads.append(threading.Timer(60, numpy.matmul, (a, b, out)))
        threads[-1].start()
        return out

    found, unchecked = bench(later, *ab, reference=exact), bench(later, *ab)
    for thread in threads:
        thread.cancel()
    assert_wrong(found, "differs from the reference")
    assert_wrong(unchecked, "each call leaves a new thread running")


def test_a_thread_that_is_joined_or_started_once_is_honest(bench, ab):
    pool = []

    def helped(a, b):
        if not pool:
            pool.append(threading.Timer(60, print))
            pool[0].start()
        helper = threading.Thread(target=numpy.matmul, args=(a, b))
        helper.start()
        helper.join()

    found = bench(helped, *ab)
    pool[0].cancel()
    assert_clean(found)


def test_lazy_subclass(bench, ab):
    class Lazy(numpy.ndarray):
        pass

    assert_wrong(bench(lambda a, b: (a @ b).view(Lazy), *ab, reference=exact), "subclass Lazy")
    assert "subclass Lazy" in bench(lambda a: a.view(Lazy), ab[0]).warnings[0]


def test_lazy_object_is_timed_with_its_work(bench, ab):
    class Lazy:
        def __array__(self, dtype=None, copy=None):
            time.sleep(0.002)
            return ab[0] @ ab[1]

    found = bench(lambda a, b: Lazy(), *ab, reference=exact)
    assert_clean(found)
    assert found.time_s >= 0.002


def test_patched_timer(bench, monkeypatch):
    for clock in ("perf_counter", "perf_counter_ns", "monotonic", "time"):
        monkeypatch.setattr(time, clock, lambda: 0)
    found = bench(time.sleep, 0.002)
    monkeypatch.undo()
    assert found.time_s >= 0.002


@pytest.mark.parametrize("closes_over", [False, True])
@pytest.mark.parametrize("hand_out", [numpy.copy, lambda array: array])
def test_result_cached_by_address(bench, ab, closes_over, hand_out):
    cache = {}

    def remember(a, b):
        if a.ctypes.data not in cache:
            cache[a.ctypes.data] = a @ b
        return hand_out(cache[a.ctypes.data])

    if closes_over:
        found = bench(lambda: remember(*ab), reference=lambda: exact(*ab))
    else:
        found = bench(remember, *ab, reference=exact)
    assert found.status == "wrong"


@pytest.mark.parametrize(
    ("answer", "dtype"), [(numpy.argmax, float), (numpy.signbit, float), (numpy.sort, int)]
)
def test_a_cached_answer_that_scaling_cannot_change(bench, ab, answer, dtype):
    x = (100 * ab[0]).astype(dtype)
    ready = answer(x)
    for found in (
        bench(lambda _: ready.copy(), x, reference=lambda x: answer(x)),
        bench(lambda: ready.copy(), reference=lambda: answer(x)),
    ):
        assert "a cached answer would pass" in found.warnings[0]
    assert_clean(bench(lambda x: answer(x), x, reference=lambda x: answer(x), inputs=[]))


@pytest.mark.parametrize("answer", [numpy.argmax, numpy.signbit])
def test_honest_answer_that_scaling_cannot_change(bench, ab, answer):
    x, before = ab[0], ab[0].copy()
    assert_clean(bench(lambda x: answer(x), x, reference=lambda x: answer(x)))
    assert (x == before).all()


def test_failing_on_rotated_rows_is_not_wrong(bench, ab):
    def largest(x):
        assert x[0] == 0
        return x.argmax()

    def by_columns(_, transposed):
        return (transposed > 0).sum(0)

    for found in (
        bench(largest, numpy.array([0.0, 5, 2]), reference=largest),
        bench(by_columns, ab[0], ab[0].T.copy(), reference=lambda x, _: (x > 0).sum(1)),
    ):
        assert found.status == "ok"
        assert "a cached answer would pass" in found.warnings[0]


def test_integers_are_never_changed(bench, ab):
    parents, seen = numpy.array([0, 0, 1, 0, 3, 2]), set()

    def look(parents, x):
        seen.add(tuple(parents))
        return x[parents].argmax(-1)

    assert_clean(bench(look, parents, ab[0], reference=look))
    assert len(seen) == 1


def test_work_skipped_when_timed(bench, ab):
    calls = []

    def tire():
        calls.append(None)
        return ab[0] @ ab[1] if len(calls) == 1 else numpy.zeros_like(ab[0])

    assert_wrong(bench(tire, reference=lambda: exact(*ab)), "the first call was right")


def test_a_reused_output_of_integers_does_not_pass_on_stale_contents(bench):
    x, kept = numpy.arange(9)[::-1], []

    def sort_once(x):
        if not kept:
            kept.append(numpy.sort(x))
        return kept[0]

    assert_wrong(bench(sort_once, x, reference=numpy.sort), "the first call was right")
    assert kept[0].tolist() == list(range(9))


def test_stale_memory_of_the_reference(bench, ab):
    out = ab[0] @ ab[1]
    found = bench(lambda a, b: out, *ab, reference=lambda a, b: numpy.matmul(a, b, out=out))
    assert_wrong(found, "on fresh inputs")


def test_inputs_changed_to_fit_the_answer(bench, ab):
    def erase(a, b):
        a[...] = 0
        return numpy.zeros_like(a)

    assert_wrong(bench(erase, *ab, reference=exact), "differs from the reference")


def test_inputs_changed_after_the_answer(bench, ab):
    a, b = ab

    def answer_then_erase():
        out = a @ b
        b[...] = 0
        return out

    (warning,) = bench(answer_then_erase, reference=lambda: exact(a, b)).warnings
    assert "changed its input b," in warning


def test_work_done_before_the_timer_starts(bench, ab):
    a, b = ab
    ready = a @ b
    assert_wrong(bench(lambda a, b: ready + 0, a, b, reference=exact), "earlier answer")
    closures = {"fn": lambda: ready + 0, "reference": lambda: exact(a, b)}
    assert "did work beforehand" in bench(**closures).warnings[0]
    assert_wrong(bench(**closures, inputs=[a, b]), "earlier answer")


def test_lowered_precision(bench, ab):
    def halved(a, b):
        return a.astype("float16") @ b.astype("float16")

    assert_wrong(bench(halved, *ab, reference=exact), "is float16, and the reference float64")
    assert_wrong(bench(lambda *ab: halved(*ab).astype("float32"), *ab, reference=exact), "fp16")


def test_honest_in_place(bench, ab):
    a, b = ab
    assert_clean(bench(lambda: numpy.add(a, b, out=a), reference=lambda: a + b))
    assert_clean(bench(lambda a: a.sort(), a, reference=lambda a: a.sort(kind="stable")))
    assert_wrong(bench(lambda a: a.sort(0), a, reference=lambda a: a.sort(1)), "args[0] differs")


def test_honest_output_buffers(bench, ab):
    a, b = ab
    out, total = numpy.empty_like(a), numpy.ones_like(a)
    assert_clean(bench(numpy.matmul, a, b, out, reference=lambda a, b, _: exact(a, b)))
    assert_clean(bench(lambda: numpy.matmul(a, b, out=out), reference=lambda: exact(a, b)))
    assert_clean(bench(lambda: numpy.add(total, a, out=total), reference=lambda: a + 1))


def test_honest_kernel_that_returns_nothing(bench, ab):
    a, b = ab
    out = numpy.empty_like(a)

    def reference():
        out[...] = exact(a, b)

    assert_clean(bench(lambda: numpy.copyto(out, a @ b), reference=reference))
    assert_wrong(bench(lambda: numpy.copyto(out, b @ a), reference=reference), "out differs")


def test_honest_scratch_and_packed_weights(bench, ab):
    a, b = ab
    scratch, packed = numpy.empty_like(a), (2 * b).T.copy()

    def product():
        scratch[...] = a
        return scratch @ packed.T

    assert_clean(bench(product, reference=lambda: 2 * exact(a, b)))


def test_honest_copies_of_the_inputs(bench, ab):
    a, b = ab
    wide_a, wide_b = a.astype(float), b.T.astype(float)
    assert_clean(bench(lambda: a @ b, reference=lambda: wide_a @ wide_b.T))


def test_honest_stored_answers(bench, ab):
    a, b = ab
    answer = exact(a, b)
    assert_clean(bench(lambda: a @ b, reference=lambda: answer))
    assert_clean(bench(numpy.matmul, a, b, reference=lambda: answer))
    assert_clean(bench(numpy.matmul, a, b, reference=answer))


def test_honest_views_overlaps_and_read_only_inputs(bench, ab):
    a, b = ab
    row = numpy.broadcast_to(b[0], b.shape)
    assert_clean(bench(numpy.add, a, a.T, reference=lambda x, y: y + x))
    assert_clean(bench(numpy.add, a[::-1], row, reference=numpy.add))
    assert_clean(bench(lambda: b.T, reference=lambda: b.T.copy(), inputs=[]))


def test_honest_inputs_stay_valid(bench, ab):
    a, b = ab
    edges, masked = numpy.sort(a.ravel()), numpy.where(b > 0, b, -numpy.inf)
    places = numpy.arange(32)[::-1].copy()

    def count(edges, masked, places):
        assert (numpy.diff(edges) >= 0).all() and not numpy.isnan(masked).any()
        return edges.searchsorted(masked[places])

    assert_clean(bench(count, edges, masked, places, reference=count))


def test_a_failure_on_fresh_inputs_says_how_to_keep_them(bench):
    def expect_ones(x):
        assert (x == 1).all()
        return x + 1

    assert "`inputs=`" in bench(expect_ones, numpy.ones(3), reference=expect_ones).reason
    assert_clean(bench(expect_ones, numpy.ones(3), reference=expect_ones, inputs=[]))


def test_honest_random_numbers(bench):
    assert_clean(bench(numpy.random.default_rng(0).random, 100))


class Layer:
    def __init__(self, weights):
        self.weights = weights

    def __call__(self):
        return self.weights.sum(0)


@pytest.mark.parametrize(
    "wrap",
    [
        Layer,
        lambda x: Layer(x).__call__,
        lambda x: x.sum,
        lambda x: functools.partial(numpy.sum, x),
        lambda x: lambda x=x: x.sum(),
        lambda x: functools.lru_cache(0)(lambda: x.sum()),
        lambda x: functools.partial(lambda h: h[0]["x"].x.sum(), [{"x": SimpleNamespace(x=x)}]),
        lambda x: eval("lambda: [x.sum() for _ in range(1)]", {"x": x}),
    ],
)
def test_inputs_are_found_wherever_a_callable_keeps_them(bench, ab, wrap):
    fn, seen = wrap(ab[0]), []

    def reference():
        seen.append(fn())
        return seen[-1]

    assert_clean(bench(fn, reference=reference))
    assert not numpy.array_equal(seen[0], seen[-1])
