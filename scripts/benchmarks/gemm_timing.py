#!/usr/bin/env python3
"""Time and precision of cold bf16 GEMMs: gpubench beside Nsight Compute, do_bench and NVBench.

Needs gpubench on PATH, ncu, PyTorch and Triton; NVBench runs where cuda-bench is installed.
Prints Markdown.
"""

import argparse
import csv
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SIZES = [256, 1024, 4096, 8192]
SPINS_NS = [0, 5000]  # kernels of known length, which show each timer's own offset
SPIN_KERNEL = {
    "source": str(Path(__file__).resolve().parents[2] / "tests/data/timer/kernels.cu"),
    "entry": "spin",
    "grid": 1,
    "block": 1,
    "arguments": [
        {"name": "out", "type": "fp32", "count": 1, "output": True},
        {"name": "ns", "type": "int32", "value": "ns"},
    ],
}


def gemms(size: int | list[int]) -> dict[str, Any]:
    return {"workload": "gemm", "params": {"size": size, "dtype": "bf16"}}


def wall_time_s(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def run_gpubench(folder: Path, benchmark: Any, runs: int) -> tuple[list[list[Any]], float]:
    """Each case from every run, and a run's median wall time."""
    folder.mkdir(exist_ok=True)
    suite = folder / "suite.json"
    suite.write_text(json.dumps({"benchmarks": [benchmark]}))
    outs = [folder / f"run-{i}" for i in range(runs)]
    command = ["gpubench", "run", str(suite), "--counters", "none", "-o"]
    walls = [wall_time_s([*command, str(out)]) for out in outs]
    results = [json.loads((out / "result.json").read_text())["cases"] for out in outs]
    return [list(cases) for cases in zip(*results, strict=True)], statistics.median(walls)


def run_ncu(folder: Path, name: str, benchmark: dict[str, Any]) -> float:
    """The median gpu__time_duration, over launches that follow gpubench's own flush."""
    suite, log = folder / f"ncu-{name}.json", folder / f"ncu-{name}.csv"
    suite.write_text(json.dumps({"max_time_s": 0.5, "benchmarks": [benchmark]}))
    wall_time_s(
        ["ncu", "--clock-control", "none", "--cache-control", "none", "--csv"]
        + ["--target-processes", "all", "--kernel-name", "regex:^(?!gpubench_)"]
        + ["--metrics", "gpu__time_duration.sum", "--print-units", "base"]
        + ["--log-file", str(log), "gpubench", "run", str(suite), "--timer", "events"]
        + ["--rounds", "1", "--counters", "none", "-o", str(folder / f"ncu-{name}")]
    )
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"')
    launches_ns = [float(row["Metric Value"].replace(",", "")) for row in rows]
    return statistics.median(launches_ns[1:]) / 1e9


def compare_spins(folder: Path) -> None:
    for ns in SPINS_NS:
        name = f"spin-{ns}"
        params = {"name": "spin", "ns": ns}
        benchmark = {"workload": "kernel", "params": params, "kernel": SPIN_KERNEL}
        ((case,),), _ = run_gpubench(folder / name, benchmark, 1)
        ours_s, theirs_s = case["time_s"], run_ncu(folder, name, benchmark)
        print(f"A spin of {ns} ns: {ours_s * 1e6:.2f} µs, Nsight Compute {theirs_s * 1e6:.2f} µs")


def run_do_bench(runs: int) -> list[list[float]]:
    """Each size's times. The runs share one process, which can only flatter their spread."""
    import torch
    from triton.testing import do_bench

    def measure(size: int) -> float:
        a, b, c = (torch.rand(size, size, device="cuda").mul(2).sub(1).bfloat16() for _ in range(3))
        time.sleep(0.15)  # so that one call's power draw does not spill into the next
        return float(do_bench(lambda: torch.mm(a, b, out=c))) / 1e3

    return [[measure(size) for _ in range(runs)] for size in SIZES]


def run_nvbench(folder: Path) -> tuple[list[dict[str, float]], float]:
    """Each size's summaries by tag, and the wall time."""
    out = folder / "nvbench.json"
    script = Path(__file__).with_name("nvbench_gemm.py")
    wall_s = wall_time_s([sys.executable, str(script), "--json", str(out)])
    states = json.loads(out.read_text())["benchmarks"][0]["states"]
    return [
        {item["tag"]: float(item["data"][0]["value"]) for item in state["summaries"]}
        for state in states
    ], wall_s


def spread(times: list[float]) -> str:
    return f"{statistics.stdev(times) / statistics.mean(times):.2%}"


def print_precision(ours: list[list[Any]], do_bench: list[list[float]]) -> None:
    print("| Size | gpubench µs | spread | intervals that hold | do_bench µs | spread | ratio |")
    print("|---|---|---|---|---|---|---|")
    for size, cases, theirs in zip(SIZES, ours, do_bench, strict=True):
        times = [case["time_s"] for case in cases]
        middle, peer = statistics.median(times), statistics.median(theirs)
        held = sum(case["time_lo_s"] <= middle <= case["time_hi_s"] for case in cases)
        print(
            f"| {size} | {middle * 1e6:.2f} | {spread(times)} | {held} of {len(cases)} "
            f"| {peer * 1e6:.2f} | {spread(theirs)} | {middle / peer:.3f} |"
        )


def print_agreement(ours: list[list[Any]], nvbench: list[dict[str, float]]) -> None:
    print("| Size | gpubench µs | NVBench mean µs | median µs | ratio to the mean |")
    print("|---|---|---|---|---|")
    for size, cases, theirs in zip(SIZES, ours, nvbench, strict=True):
        middle = statistics.median(case["time_s"] for case in cases)
        mean, median = theirs["nv/cold/time/gpu/mean"], theirs["nv/cold/time/gpu/median"]
        print(
            f"| {size} | {middle * 1e6:.2f} | {mean * 1e6:.2f} | {median * 1e6:.2f} "
            f"| {middle / mean:.3f} |"
        )


def print_ncu(ours: list[list[Any]], ncu: list[float]) -> None:
    print("| Size | gpubench µs | deviation | Nsight Compute µs | difference µs | events µs |")
    print("|---|---|---|---|---|---|")
    for size, cases, theirs in zip(SIZES, ours, ncu, strict=False):
        times = [case["time_s"] for case in cases]
        middle = statistics.median(times)
        events = statistics.median(r["median_s"] for case in cases for r in case["event_rounds"])
        print(
            f"| {size} | {middle * 1e6:.3f} | {spread(times)} | {theirs * 1e6:.3f} "
            f"| {(middle - theirs) * 1e6:+.3f} | {events * 1e6:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="a folder for the raw results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        ours, wall_s = run_gpubench(folder, gemms(SIZES), arguments.runs)
        print(f"gpubench: {wall_s:.2f} s a run\n")
        print_ncu(ours, [run_ncu(folder, str(size), gemms(size)) for size in SIZES[:3]])
        compare_spins(folder)
        if importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.bench"):
            nvbench, wall_s = run_nvbench(folder)
            measuring_s = sum(s["nv/cold/walltime"] + s["nv/batch/walltime"] for s in nvbench)
            cold_s = sum(s["nv/cold/walltime"] for s in nvbench)
            print(
                f"\nNVBench: {wall_s:.1f} s, {measuring_s:.1f} s measuring, {cold_s:.1f} s cold\n"
            )
            print_agreement(ours, nvbench)
        else:
            print("NVBench was not run: cuda-bench is not installed.")
    print("\nBeside do_bench with its defaults:\n")
    print_precision(ours, run_do_bench(arguments.runs))


if __name__ == "__main__":
    main()
