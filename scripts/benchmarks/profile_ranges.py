"""Checks `gpubench profile --by` and `compare` on the GPT-2 and ResNet-18 of profile_models.py.

Usage: profile_ranges.py GPUBENCH [CHECK...] [--model NAME] [--rounds N] [-o DIR]

    peer     the ten costliest operators and the step's slowdown, beside torch.profiler
    changes  the first line of the comparison, for each planted change
    equal    ten comparisons among five profiles of one program
    graph    the five costliest modules, eager and replayed from a CUDA graph
    memory   what the program and gpubench take over a million launches

It needs a GPU, PyTorch, transformers and torchvision.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODELS = Path(__file__).with_name("profile_models.py")
CHANGES = {
    "gpt2": ["eager", "fp32", "wider", "contiguous", "item"],
    "resnet": ["fp32", "wider", "contiguous", "item"],  # it has no attention
}
SMALL_BATCH = "1"  # the host then bounds the step, which is where tracing costs most
LAUNCHES = """
import os, sys, torch
x = torch.ones(8, device="cuda")
for _ in range(int(sys.argv[1])):
    x.relu_()
torch.cuda.synchronize()
print(int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE"))
"""
Report = Callable[[], None]


@dataclass
class Bench:
    """Starts runs at once. They take turns on the GPU, and each check reports when its own end."""

    gpubench: str
    folder: Path
    rounds: int
    pool: ThreadPoolExecutor

    def start(self, model: str, *options: str, wrapper: tuple[str, ...] = ()) -> Callable[[], Any]:
        command = [*wrapper, sys.executable, str(MODELS), model, *options]
        command += ["--lock", str(self.folder / "lock")]
        run = self.pool.submit(subprocess.run, command, capture_output=True, text=True)

        def wait() -> Any:
            if run.result().returncode != 0:
                sys.exit(run.result().stderr)
            return json.loads(run.result().stdout.splitlines()[-1])

        return wait

    def profile(self, name: str, model: str, *options: str, rounds: int = 1) -> "Profile":
        path = self.folder / f"{model}-{name}"
        wrapper = (self.gpubench, "profile", "--by", "range", "--rounds", str(rounds))
        return Profile(path, self.start(model, *options, wrapper=(*wrapper, "-o", str(path), "--")))

    def compare(self, base: "Profile", new: "Profile", *options: str) -> str:
        base.wait()
        new.wait()
        command = [self.gpubench, "compare", str(base.path), str(new.path), *options]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Profile:
    path: Path
    wait: Callable[[], Any]

    def own_times_s(self, kinds: set[str]) -> Counter[str]:
        """A step's GPU time by the innermost range of these kinds; "" is outside them."""
        self.wait()
        breakdown = json.loads((self.path / "result.json").read_text())["breakdown"]
        times_s: Any = Counter()
        for work in breakdown["work"]:
            place = breakdown["ranges"][work["range"]]
            while place["kind"] not in kinds and place["parent"] is not None:
                place = breakdown["ranges"][place["parent"]]
            times_s[place["name"]] += statistics.mean(work["times_s"])
        return Counter(times_s)


def check_peer(bench: Bench, model: str) -> Report:
    """Each figure is the median of several processes, as tracing cannot be turned off in one."""
    sizes = {"large": ("--steps", "10"), "small": ("--batch", SMALL_BATCH, "--steps", "12")}
    ours, peers = defaultdict(list), defaultdict(list)
    for i, (size, options) in itertools.product(range(bench.rounds), sizes.items()):
        ours[size].append(bench.profile(f"{size}-{i}", model, "--time", "self", *options))
        peers[size].append(bench.start(model, "--time", "peer", *options))

    def report() -> None:
        own_s = ours["large"][0].own_times_s({"range", "module", "operator", "backward"})
        for name, peer_s in Counter(peers["large"][0]()["operators"]).most_common(10):
            difference = own_s[name] / peer_s - 1
            print(f"{1e3 * own_s[name]:8.3f} ms {1e3 * peer_s:8.3f} ms {difference:+6.1%}  {name}")
        print(f"attributed: {1 - own_s[''] / sum(own_s.values()):.2%}")
        for size in sizes:
            sides = {
                "unprofiled": [wait()["plain_s"] for wait in peers[size]],
                "gpubench": [profile.wait()["traced_s"] for profile in ours[size]],
                "torch.profiler": [wait()["traced_s"] for wait in peers[size]],
            }
            for side, times_s in sides.items():
                slowdown = statistics.median(times_s) / statistics.median(sides["unprofiled"]) - 1
                each = ", ".join(f"{1e3 * time_s:.2f}" for time_s in times_s)
                print(f"{size} batch, {side}: {slowdown:+.1%} ({each} ms)")

    return report


def check_changes(bench: Bench, model: str) -> Report:
    base, *changed = (
        bench.profile(change, model, "--change", change, rounds=bench.rounds)
        for change in ("none", *CHANGES[model])
    )

    def report() -> None:
        for new in changed:
            lines = bench.compare(base, new).splitlines()
            blank = lines.index("")
            print(new.path.name, *lines[:blank], lines[blank + 2], sep="\n  ")

    return report


def check_equal(bench: Bench, model: str) -> Report:
    profiles = [
        bench.profile(f"equal-{i}", model, "--steps", str(6 + i), rounds=max(bench.rounds, 2))
        for i in range(5)
    ]

    def report() -> None:
        for base, new in itertools.combinations(profiles, 2):
            print(json.loads(bench.compare(base, new, "--format", "json"))["summary"])

    return report


def check_graph(bench: Bench, model: str) -> Report:
    profiles = [bench.profile("launched", model), bench.profile("replayed", model, "--graph")]

    def report() -> None:
        for profile in profiles:
            # Numbered layers are alike, so their order among each other is chance.
            times_s: Any = Counter()
            for name, time_s in profile.own_times_s({"module"}).items():
                parts = ("*" if part.isdigit() else part for part in name.split("."))
                times_s[".".join(parts)] += time_s
            del times_s[""]
            costliest = (f"{name} {1e3 * time_s:.2f} ms" for name, time_s in times_s.most_common(5))
            print(f"{profile.path.name}: {', '.join(costliest)}")

    return report


def measure_memory(bench: Bench, launches: int) -> None:
    program = [sys.executable, "-c", LAUNCHES]
    plain = bench.pool.submit(subprocess.check_output, [*program, "100"])
    command = [bench.gpubench, "profile", "--by", "range", "--top", "3"]
    command += ["-o", str(bench.folder / "launches"), "--", *program, str(launches)]
    own_pages = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # getrusage() would give the largest of gpubench and the program.
        while process.poll() is None:
            pages = Path(f"/proc/{process.pid}/statm").read_text().split()[1]
            own_pages = max(own_pages, int(pages))
            time.sleep(0.002)
        added_bytes = int(process.communicate()[0]) - int(plain.result())
    print(
        f"{launches} launches: {added_bytes / 1e6:.0f} MB more in the program, and after it at"
        f" most {own_pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB in gpubench"
    )


CHECKS = {"peer": check_peer, "changes": check_changes, "equal": check_equal, "graph": check_graph}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpubench")
    parser.add_argument("checks", nargs="*", default=[*CHECKS, "memory"], metavar="CHECK")
    parser.add_argument("--model", choices=CHANGES, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=24, help="programs at once")
    parser.add_argument("-o", "--output", type=Path, help="keep the profiles in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        bench = Bench(options.gpubench, options.output or Path(folder), options.rounds, pool)
        bench.folder.mkdir(parents=True, exist_ok=True)
        reports = {
            f"{model}: {check}": CHECKS[check](bench, model)
            for check in options.checks
            for model in options.model or CHANGES
            if check != "memory"
        }
        for title, report in reports.items():
            print(f"\n{title}")
            report()
        if "memory" in options.checks:
            measure_memory(bench, 1_000_000)


if __name__ == "__main__":
    main()
