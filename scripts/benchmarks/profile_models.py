"""Training steps of GPT-2 and ResNet-18 for profile_ranges.py, with changes to plant in them."""

import argparse
import fcntl
import gc
import json
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

CHANGES = ("none", "eager", "fp32", "wider", "contiguous", "item")
BATCHES = {"gpt2": 16, "resnet": 256}  # large enough that the GPU bounds the step
Step = Callable[[], Any]


def stray_copy(_module: Any, inputs: tuple[Any, ...]) -> Any:
    """The same values, by way of another layout."""
    return inputs[0].transpose(1, -1).contiguous().transpose(1, -1).contiguous()


def make_gpt2(change: str, batch: int, small: bool) -> tuple[Any, Step]:
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel
    from transformers.models.gpt2.modeling_gpt2 import GPT2MLP

    config = GPT2Config(
        n_layer=2 if small else 12,
        vocab_size=1024 if small else 50304,
        use_cache=False,
        attn_implementation="eager" if change == "eager" else "sdpa",
    )
    model = GPT2LMHeadModel(config)
    layer = model.transformer.h[config.n_layer // 2]
    if change == "wider":
        layer.mlp = GPT2MLP(8 * config.n_embd, config)
    if change == "contiguous":
        layer.mlp.act.register_forward_pre_hook(stray_copy)
    model.to(torch.float32 if change == "fp32" else torch.bfloat16)
    tokens = torch.randint(config.vocab_size, (batch, config.n_positions))
    return model, lambda: model(tokens, labels=tokens).loss


def make_resnet(change: str, batch: int, _small: bool) -> tuple[Any, Step]:
    import torch
    from torchvision.models import resnet18

    model = resnet18()
    if change == "wider":
        block = model.layer3[1]
        block.conv1 = torch.nn.Conv2d(256, 1024, 3, padding=1, bias=False)
        block.bn1 = torch.nn.BatchNorm2d(1024)
        block.conv2 = torch.nn.Conv2d(1024, 256, 3, padding=1, bias=False)
    if change == "contiguous":
        model.layer2.register_forward_pre_hook(stray_copy)
    dtype = torch.float32 if change == "fp32" else torch.bfloat16
    model.to(dtype)
    images = torch.randn(batch, 3, 224, 224, dtype=dtype)
    labels = torch.randint(1000, (batch,))
    return model, lambda: torch.nn.functional.cross_entropy(model(images), labels)


def make_step(options: argparse.Namespace, small: bool) -> Step:
    import torch

    torch.manual_seed(0)
    make = make_gpt2 if options.model == "gpt2" else make_resnet
    with torch.device("cuda"):
        model, find_loss = make(options.change, options.batch or BATCHES[options.model], small)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        loss = find_loss()
        if options.change == "item":
            loss.item()
        loss.backward()
        optimizer.step()

    return step


def capture(step: Step) -> Step:
    import torch

    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    replay: Step = graph.replay
    return replay


def median_step_s(step: Step, steps: int) -> float:
    import torch

    times_s = []
    for _ in range(steps):
        start_s = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times_s.append(time.perf_counter() - start_s)
    return statistics.median(times_s)


def median_part(values: list[float], parts: int) -> float:
    """The median sum of equal parts, so that one disturbed step does not count."""
    size = max(len(values) // parts, 1)
    return statistics.median(sum(values[i * size : (i + 1) * size]) for i in range(parts))


def measure(options: argparse.Namespace, step: Step) -> Callable[[], Any]:
    """Runs the steps. What it returns sums them up, which needs the GPU no longer."""
    from torch.profiler import DeviceType, ProfilerActivity, profile

    if not options.time:
        for _ in range(options.steps):
            step()
        return dict
    median_step_s(step, 1)
    step_s = median_step_s(step, options.steps)
    if options.time == "self":
        return lambda: {"traced_s": step_s}
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
        traced_s = median_step_s(step, options.steps)

    def sum_up() -> Any:
        calls_s = defaultdict(list)
        for event in sorted(profiler.events(), key=lambda event: event.time_range.start):
            if event.device_type == DeviceType.CPU and event.name.startswith("aten::"):
                calls_s[event.name].append(1e-6 * event.self_device_time_total)
        operators = {name: median_part(calls, options.steps) for name, calls in calls_s.items()}
        return {"plain_s": step_s, "traced_s": traced_s, "operators": operators}

    return sum_up


def release_gpu() -> None:
    import torch

    torch.cuda.synchronize()
    gc.collect(1)
    torch.cuda.empty_cache()


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=BATCHES)
    parser.add_argument("--change", choices=CHANGES, default="none")
    parser.add_argument("--steps", type=int, default=7)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--small", action="store_true", help="a GPT-2 of two layers")
    parser.add_argument("--graph", action="store_true", help="replay the step from a CUDA graph")
    parser.add_argument("--time", choices=["self", "peer"], help="print times as JSON")
    parser.add_argument("--lock", help="a file by which programs take turns on the GPU")
    return parser.parse_args()


def open_lock(path: str | None, suffix: str) -> int:
    return os.open(path + suffix, os.O_RDWR | os.O_CREAT) if path else os.memfd_create("")


def main() -> None:
    options = read_options()
    # Starting takes far longer than the steps, so programs do that together, with a small model to
    # load the libraries. Each then has the machine to itself, and none leaves before all have run.
    turn, group = open_lock(options.lock, ".turn"), open_lock(options.lock, ".group")
    fcntl.flock(group, fcntl.LOCK_SH)
    fcntl.flock(turn, fcntl.LOCK_SH)
    if options.lock:
        make_step(options, small=True)()
        release_gpu()
    step = make_step(options, options.small)
    fcntl.flock(turn, fcntl.LOCK_EX)
    sum_up = measure(options, capture(step) if options.graph else step)
    release_gpu()
    os.close(turn)
    fcntl.flock(group, fcntl.LOCK_EX)
    os.close(group)
    print(json.dumps(sum_up()))


if __name__ == "__main__":
    main()
