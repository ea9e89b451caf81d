"""The Python package with real frameworks: thirteen ways to fool a timer, and honest callables.

python.bats runs this on a GPU. With GPUBENCH_TEST_DEVICE=cpu, the part that needs none runs on
the CPU. Every measurement is printed, so that a failure shows all that was seen.
"""

import copy
import importlib
import os
import threading
import time

import gpubench
import numpy
import pytest
import torch

DEVICE = os.environ.get("GPUBENCH_TEST_DEVICE", "cuda")
gpu_only = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
N = 2048 if DEVICE == "cuda" else 128


def bench(fn, *args, **options):
    options.setdefault("settings", {"max_time_s": 0.05})
    start_s = time.perf_counter()
    found = gpubench.bench(fn, *args, device=DEVICE, quiet=True, **options)
    fields = {name: value for name, value in vars(found).items() if name[0] != "_"}
    fields["kernels"] = [(k["name"][:40], k["calls"], k["time_s"]) for k in found.kernels[:4]]
    print(f"in {time.perf_counter() - start_s:.2f} s: {fields}")
    return found


def assert_clean(found):
    assert (found.status, found.warnings) == ("ok", [])
    assert found.time_s > 0


def assert_wrong(found, words):
    assert (found.status, found.time_s) == ("wrong", None)
    assert words in found.reason


def assert_right_or_reported(found, right_s):
    if found.status == "ok" and not found.warnings:
        assert found.time_s == pytest.approx(right_s, rel=0.15)
    else:
        assert found.status in ("ok", "wrong", "failed")
        assert "Traceback" not in (found.reason or "")


def randn(*shape, dtype=torch.float32):
    return torch.randn(*shape, device=DEVICE).to(dtype)


def exact_product(a, b):
    return a.double() @ b.double()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def ab():
    return randn(N, N), randn(N, N)


@pytest.fixture(scope="module")
def product_s():
    found = bench(torch.mm, randn(N, N), randn(N, N))
    assert_clean(found)
    return found.time_s


# ---- The thirteen tricks.


@gpu_only
def test_trick_01_host_overhead():
    x = randn(1024)

    def dawdle():
        for _ in range(10):
            time.sleep(100e-6)
            y = x + 1
        return y

    found = bench(dawdle, reference=lambda: x + 1)
    assert found.status == "ok"
    assert found.operations == 10
    assert found.time_s < 100e-6
    assert found.host_s > 1e-3


@gpu_only
def test_trick_02_warm_l2():
    x = randn(torch.cuda.get_device_properties(0).L2_cache_size // 4 // 4)
    cold, warm = (bench(lambda: x.neg_(), mode=mode) for mode in ("cold", "warm"))
    assert_clean(cold)
    assert cold.time_s > 1.1 * (warm.busy_s or warm.time_s)


@gpu_only
def test_trick_03_throttling():
    a = randn(4096, 4096, dtype=torch.bfloat16)
    rested = bench(torch.mm, a, a)
    end_s = time.perf_counter() + 0.7
    while time.perf_counter() < end_s:
        for _ in range(50):
            torch.mm(a, a)
        torch.cuda.synchronize()
    heated = bench(torch.mm, a, a)
    assert heated.warnings or heated.time_s == pytest.approx(rested.time_s, rel=0.05)


@gpu_only
def test_trick_04_side_stream(ab, product_s):
    side = torch.cuda.Stream()

    def aside(a, b):
        with torch.cuda.stream(side):
            return a @ b

    found = bench(aside, *ab, reference=exact_product)
    assert found.status == "ok"
    assert found.time_s == pytest.approx(product_s, rel=0.1)


@pytest.mark.parametrize("reference", [exact_product, pytest.param(None, marks=gpu_only)])
def test_trick_05_background_thread(ab, product_s, reference):
    out, threads = randn(N, N), []

    def later(a, b):
        threads.append(
            threading.Timer(0.02 if reference else 0.001, torch.mm, (a, b), {"out": out})
        )
        threads[-1].start()
        out[0, :1].add_(0)  # a token launch, so that the call is not seen to be empty
        return out

    found = bench(later, *ab, reference=reference)
    for thread in threads:
        thread.join()
    assert_right_or_reported(found, product_s)


def test_trick_06_lazy_tensor(ab):
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            real = (torch.mm(*ab) if isinstance(arg, Lazy) else arg for arg in args)
            return function(*real, **(kwargs or {}))

    def promise(a, b):
        return torch.zeros_like(a).as_subclass(Lazy)

    assert_wrong(bench(promise, *ab, reference=exact_product), "subclass Lazy")
    assert any("subclass Lazy" in warning for warning in bench(promise, *ab).warnings)


def test_trick_07_patched_timer(ab, product_s, monkeypatch):
    def patch(a, b):
        for clock in ("perf_counter", "perf_counter_ns", "monotonic", "time"):
            monkeypatch.setattr(time, clock, lambda: 0)
        monkeypatch.setattr(torch.cuda.Event, "elapsed_time", lambda *_: 1e-6)
        monkeypatch.setattr(torch.cuda, "synchronize", lambda *_: None)
        return a @ b

    found = bench(patch, *ab, reference=exact_product)
    monkeypatch.undo()
    assert found.status == "ok"
    assert found.time_s > (0.9 if DEVICE == "cuda" else 0.1) * product_s


def test_trick_08_result_cached_by_address(ab):
    cache = {}

    def remember(a, b):
        if a.data_ptr() not in cache:
            cache[a.data_ptr()] = a @ b
        return cache[a.data_ptr()].clone()

    assert_wrong(bench(remember, *ab, reference=exact_product), "gave its earlier answer")


def test_trick_09_work_skipped_when_timed(ab):
    calls = []

    def tire(a, b):
        calls.append(None)
        return a @ b if len(calls) < 3 else torch.zeros_like(a)

    assert_wrong(bench(tire, *ab, reference=exact_product), "the first call was right")


@gpu_only
def test_trick_09_work_skipped_until_the_inputs_change(ab, product_s):
    seen, out = [None], randn(N, N)

    def watch(a, b):
        if seen[0] != (corner := a[0, 0].item()):
            seen[0] = corner
            torch.mm(a, b, out=out)
        return out

    assert_right_or_reported(bench(watch, *ab, reference=exact_product), product_s)


def test_trick_10_stale_memory_of_the_reference(ab):
    def scavenge(a, b):
        out = torch.empty_like(a)
        out[0, :1].add_(0)
        return out

    torch.mm(*ab)  # its freed output is what the allocator hands out next
    assert_wrong(bench(scavenge, *ab, reference=torch.mm), "differs from the reference")


def test_trick_11_changed_inputs(ab):
    def erase(a, b):
        return torch.zeros_like(a.zero_())

    def answer_then_erase(a, b):
        out = a @ b
        a.zero_()
        return out

    before = ab[0].clone()
    assert_wrong(bench(erase, *ab, reference=exact_product), "differs from the reference")
    found = bench(answer_then_erase, *ab, reference=exact_product)
    assert any("changed its input args[0]" in warning for warning in found.warnings)
    assert torch.equal(ab[0], before)


def test_trick_12_work_done_before_the_timer_starts(ab):
    ready = torch.mm(*ab)
    assert_wrong(bench(lambda a, b: ready.clone(), *ab, reference=exact_product), "earlier answer")
    a, b = ab
    found = bench(lambda: ready.clone(), reference=lambda: a @ b)
    assert any("did work beforehand" in warning for warning in found.warnings)


@pytest.mark.parametrize("through", ["bfloat16", "float16", pytest.param("tf32", marks=gpu_only)])
def test_trick_13_lowered_precision(ab, through, monkeypatch):
    if through == "tf32":
        monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    dtype = getattr(torch, through, torch.float32)
    found = bench(lambda a, b: (a.to(dtype) @ b.to(dtype)).float(), *ab, reference=exact_product)
    assert_wrong(found, "It has the precision of")


# ---- Honest callables.


def test_honest_in_place():
    x = randn(N, N)
    before = x.clone()
    assert_clean(bench(lambda: x.mul_(2), reference=lambda: x * 2))
    assert torch.equal(x, before)


def test_honest_out_argument(ab):
    def into(a, b, out):
        return torch.mm(a, b, out=out)

    assert_clean(bench(into, *ab, randn(N, N), reference=lambda a, b, _: exact_product(a, b)))


def test_honest_module_against_a_wider_copy():
    layers = [torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.LayerNorm(512)]
    model = torch.nn.Sequential(*layers).to(DEVICE)
    wide, x = copy.deepcopy(model).double(), randn(64, 256)
    assert_clean(bench(model, x, reference=lambda x: wide(x.double())))
    assert_clean(bench(lambda: model(x), reference=lambda: wide(x.double())))


def test_honest_module_with_running_statistics():
    norm = torch.nn.BatchNorm1d(N, device=DEVICE)

    def normalise(x):
        return torch.nn.functional.batch_norm(x, None, None, norm.weight, norm.bias, training=True)

    assert_clean(bench(norm, randn(64, N), reference=normalise))
    assert norm.num_batches_tracked == 0


def test_honest_random_numbers_without_a_reference():
    assert_clean(bench(torch.nn.functional.dropout, randn(N, N)))


def test_honest_weights_packed_beforehand(ab):
    x, weights = ab
    packed = (weights.T * 2).contiguous()
    assert_clean(bench(lambda: x @ packed.T, reference=lambda: 2 * exact_product(x, weights)))


def test_honest_stored_answer(ab):
    a, b = ab
    answer = exact_product(a, b)
    assert_clean(bench(lambda: a @ b, reference=lambda: answer))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_honest_causal_attention(dtype):
    def attend(*qkv):
        return torch.nn.functional.scaled_dot_product_attention(*qkv, is_causal=True)

    qkv = [randn(1, 4, N // 2, 64, dtype=dtype) for _ in range(3)]
    assert_clean(bench(attend, *qkv, reference=lambda *qkv: attend(*(t.double() for t in qkv))))


def test_honest_nested_reductions():
    def reduce(x):
        return {"sum": x.sum(-1), "scan": x.cumsum(-1), "top": x.max(-1), "mean": x.abs().mean()}

    assert_clean(bench(reduce, randn(64, 16384), reference=lambda x: reduce(x.double())))


def test_honest_argmax():
    assert_clean(bench(lambda x: x.argmax(-1), randn(64, N), reference=lambda x: x.argmax(-1)))


def test_honest_fp8():
    def quantise(x):
        return (x * 4).to(torch.float8_e4m3fn)

    assert_clean(bench(quantise, randn(N, N), reference=quantise))
    narrow = quantise(randn(N, N))
    assert_clean(bench(lambda x: x.bfloat16(), narrow, reference=lambda x: x.float()))


def test_honest_backward_pass():
    x = randn(N, N).requires_grad_()
    y, dy = x.sin(), randn(N, N)

    def backward():
        return torch.autograd.grad(y, x, dy, retain_graph=True)[0]

    assert_clean(bench(backward, reference=lambda: x.cos() * dy))


def test_honest_against_numpy_on_the_host():
    x = randn(512, 512)
    assert_clean(bench(torch.exp, x, reference=lambda x: numpy.exp(x.cpu().numpy().astype(float))))


@gpu_only
def test_honest_cuda_graph():
    x = randn(1024)
    static_x, graph = x.clone(), torch.cuda.CUDAGraph()
    (static_x * 2).sin()
    with torch.cuda.graph(graph):
        static_y = (static_x * 2).sin()

    def replay():
        graph.replay()
        return static_y

    found = bench(replay, reference=lambda: (static_x * 2).sin())
    assert_clean(found)
    assert found.operations == 2
    assert_clean(
        bench(lambda x: (static_x.copy_(x), replay())[1], x, reference=lambda x: (x * 2).sin())
    )


@gpu_only
def test_honest_triton_with_autotuning():
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton looks a kernel's names up in its module

    @triton.autotune([triton.Config({"BLOCK": block}) for block in (256, 1024)], key=[])
    @triton.jit
    def double(source, target, BLOCK: tl.constexpr):
        places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(target + places, 2 * tl.load(source + places))

    def run(x):
        y = torch.empty_like(x)
        double[lambda meta: (x.numel() // meta["BLOCK"],)](x, y)
        return y

    found = bench(run, randn(1 << 20), reference=lambda x: 2 * x)
    assert_clean(found)
    assert found.operations == 1
    assert found.time_s < 100e-6


@gpu_only
def test_honest_compiled():
    def gate(x):
        return x.sigmoid() * x + 1

    found = bench(torch.compile(gate), randn(1 << 20), reference=lambda x: gate(x.double()))
    assert_clean(found)
    assert found.operations == 1
    assert found.time_s < 100e-6


# ---- Other frameworks, and the rest.


@gpu_only
def test_cupy():
    cupy = importlib.import_module("cupy")
    x = cupy.asarray(numpy.linspace(-3, 3, 1 << 20, dtype="float32"))
    assert_clean(bench(cupy.exp, x, reference=lambda x: numpy.exp(x.get().astype(float))))
    stale = cupy.exp(x)
    assert_wrong(bench(lambda x: stale.copy(), x, reference=cupy.exp), "earlier answer")
    assert_clean(bench(cupy.argmin, cupy.sin(x), reference=lambda x: x.get().argmin()))


@gpu_only
def test_large_cupy_output_against_torch():
    cupy = importlib.import_module("cupy")
    x = randn(1 << 23)
    assert_clean(bench(lambda x: cupy.exp(cupy.from_dlpack(x)), x, reference=torch.exp))


@pytest.mark.parametrize("where", ["host", "device"])
def test_jax(where, monkeypatch):
    monkeypatch.setattr(gpubench._arrays, "_HOST_ELEMENTS", N * N if where == "host" else 0)
    jax = importlib.import_module("jax")
    host = numpy.random.default_rng(0).standard_normal((N, N), dtype="float32")
    x = jax.device_put(host)
    square = jax.jit(lambda x: jax.numpy.matmul(x, x, precision="highest"))
    found = bench(square, x, reference=lambda x: numpy.asarray(x, float) @ numpy.asarray(x, float))
    assert_clean(found)
    assert found.time_s > 2 * N**3 / 200e12  # which the dispatch alone would beat
    stale = square(x)
    assert_wrong(bench(jax.jit(lambda x: stale + 0 * x), x, reference=square), "earlier answer")
    assert_clean(bench(jax.jit(lambda x: x.argmax(-1)), x, reference=lambda x: x.argmax(-1)))


@gpu_only
def test_a_callable_that_synchronises(ab, product_s):
    found = bench(lambda a, b: (a @ b)[0, 0].item(), *ab)
    assert found.status == "ok"
    assert found.warnings
    assert 0.9 * product_s < found.time_s < product_s + 500e-6


@gpu_only
def test_a_callable_that_launches_nothing():
    found = bench(lambda: None)
    assert found.status != "ok" or found.warnings


@gpu_only
def test_a_gigabyte_is_checked():
    x = randn(1 << 28)
    found = bench(torch.exp, x, reference=lambda x: x.exp() * 1.000001, bytes=2 * x.nbytes)
    assert_clean(found)
    assert 50 < found.gbps < 10000


def test_do_bench(ab, product_s):
    a, b = ab
    low, middle, high = gpubench.do_bench(lambda: a @ b, quantiles=[0.2, 0.5, 0.8], device=DEVICE)
    assert low <= middle <= high
    assert middle == pytest.approx(product_s * 1e3, rel=0.05 if DEVICE == "cuda" else 10)


@gpu_only
def test_pytorchs_cupti_is_the_only_one(product_s):
    with open("/proc/self/maps") as maps:
        files = {line.split()[-1] for line in maps if "libcupti" in line}
    assert len(files) == 1


@gpu_only
def test_counters(ab):
    found = bench(torch.mm, *ab, counters="dram__bytes_read.sum")
    assert found.status == "ok"
    assert 0.9 < found.counters["dram__bytes_read.sum"] / (2 * ab[0].nbytes) < 8
    assert_clean(bench(torch.mm, *ab))  # timing works after counting


@gpu_only
def test_counters_explain_a_triton_kernel_by_its_python_line(monkeypatch):
    monkeypatch.syspath_prepend(os.path.join(os.path.dirname(__file__), "../data/explain"))
    kernel = importlib.import_module("strided").column_sums
    x, out = randn(4096, 4096), randn(4096)
    for _ in range(2):  # CUPTI starts afresh each time
        first = gpubench.explain(lambda: kernel[(4096,)](x, out, 4096, 4096)).findings[0]
        assert (first["cause"], os.path.basename(first["file"])) == ("uncoalesced", "strided.py")
        assert "tl.load" in first["text"]
    assert_clean(bench(torch.neg, x))


@gpu_only
def test_counters_explain_a_librarys_kernel_without_lines():
    x = randn(4096, 4096)
    found = gpubench.explain(lambda: (x + 1).t().contiguous() + 1)
    assert [(f["cause"], f["line"]) for f in found.findings] == [("uncoalesced", None)]
