#!/usr/bin/env bats
# The workloads' parameters and shipped suites, and real runs of those that the CPU can do.

load ../helpers

suite_of() {
    echo "{\"name\": \"t\", \"max_time_s\": 0.001, \"benchmarks\": [$1]}" >suite.json
}

run_on_cpu() {
    "$GPUBENCH" run "$1" --device cpu --rounds 1 --counters none -o out
}

refused() {
    suite_of "$1"
    run -2 "$GPUBENCH" run suite.json --dry-run
    [[ $output == *"$2"* ]]
}

@test "stream is right on the CPU at awkward sizes, on one thread and on several" {
    suite_of '{"workload": "stream", "params": {"op": ["copy", "scale", "add", "triad"],
        "bytes": [4, 68, 4000, 8388612]}}, {"workload": "stream", "params": {"op": "read", "bytes": 16016}}'
    run_on_cpu suite.json
    jq -e '(.cases | length) == 17 and all(.cases[]; .status == "ok" and .gbps > 0)' out/result.json
}

@test "memcpy is host to host on the CPU, and skips what only a GPU can do" {
    suite_of '{"workload": "memcpy", "params": {"direction": ["h2d", "d2h", "d2d", "peer"], "bytes": "1MiB"}}'
    run_on_cpu suite.json
    [[ $(jq -c '[.cases[].status]' out/result.json) == '["ok","ok","ok","skipped"]' ]]
    jq -e '.cases[0] | .bytes == 1048576 and .details.traffic_bytes == 2097152
        and .details.path == "host to host"' out/result.json
    jq -e '.warnings | any(endswith("whatever its direction"))' out/result.json
}

@test "the quick suite runs on the CPU, skipping the GPU's workloads" {
    jq '.max_time_s = 0.001' "$ROOT/suites/quick.json" >quick.json
    run_on_cpu quick.json
    [[ $(jq -c '[.cases[] | select(.status == "ok") | .workload] | unique' out/result.json) == \
        '["gemm","memcpy","stream"]' ]]
}

@test "every shipped suite loads" {
    for suite in "$ROOT"/suites/*.json; do
        "$GPUBENCH" run "$suite" --dry-run >ids
        [[ -s ids ]]
    done
}

@test "combinations that no machine can do are pruned from a product of axes" {
    suite_of '{"workload": "memcpy", "params": {"direction": ["h2d", "d2d"], "bytes": 1,
        "memory": ["pinned", "pageable"], "engine": ["copy", "kernel"]}}'
    "$GPUBENCH" run suite.json --dry-run >ids
    diff ids - <<'END'
memcpy/cold/direction=h2d,bytes=1
memcpy/cold/direction=h2d,bytes=1,engine=kernel
memcpy/cold/direction=h2d,bytes=1,memory=pageable
memcpy/cold/direction=d2d,bytes=1
memcpy/cold/direction=d2d,bytes=1,engine=kernel
END
}

@test "a constraint prunes the example kernel's sweep" {
    "$GPUBENCH" run kernel --dry-run >ids
    (($(wc -l <ids) == 6))
    grep -Fx 'kernel/cold/name=transpose,PAD=1,ROWS=8,TILE=64,columns=4000,rows=3000' ids
    run -1 grep 'ROWS=32,TILE=64' ids
}

# sweep_of SOURCE [KEYS [PARAMS]]: lists a sweep of TILE, with more for "kernel" and "params".
sweep_of() {
    printf '%b\n' "$1" >k.cu
    suite_of '{"workload": "kernel", "params": {"name": "k", "TILE": [8, 16]'"${3:-}"'},
        "kernel": {"source": "k.cu", "entry": "f", "grid": 1, "block": 1'"${2:-}}}"
    "$GPUBENCH" run suite.json --dry-run
}

@test "a sweep that the kernel's source would ignore is refused" {
    run -2 sweep_of '#define TILE 32\r\nint a[TILE];'
    [[ $output == *'#define of TILE would override'*'#ifndef TILE'* ]]
    printf '#include "k.cu"\n  # define TILE 32\n' >sizes.h
    run -2 sweep_of '#include "sizes.h"\nint a[TILE];'
    [[ $output == *'#define of TILE'* ]]
    run -2 sweep_of 'int a[TILE_SIZE]; // TILE\n/* one\nTILE */'
    [[ $output == *'neither the source nor a formula uses parameter "TILE"'* ]]
    run -2 sweep_of 'template <int TILE> __global__ void f() {}'
    [[ $output == *"ruin the source's declaration of TILE"* ]]
}

@test "a macro may reach the kernel in any way" {
    sweep_of '#ifndef TILE\n#define TILE 32\n#endif'
    sweep_of '#ifdef TILE\n#else\n#define TILE 32\n#endif'
    sweep_of '#if !defined(TILE)\nconstexpr int TILE = 32;\n#endif'
    sweep_of '#ifndef FAST\n#define FAST 0\n#define TILE 32\n#else\nint a[TILE];\n#endif' '' ', "FAST": 1'
    sweep_of '// #define TILE 32\n#define TILES 2\nint a[TILE];'
    echo 'int a[TILE];' >sizes.h
    sweep_of '#include "sizes.h"'
    sweep_of '#include "elsewhere.h"'
    sweep_of '' ', "macros": ["TILE"]'
    sweep_of '' ', "flops": "TILE"'
    sweep_of '' ', "options": ["-DSIDE=TILE"]'
}

@test "the tutorial's example has the five cases that it promises" {
    sed -n '/^```cuda/,/^```$/{//!p}' "$ROOT/docs/kernel.md" >scale.cu
    sed -n '/^```json/,/^```$/{//!p}' "$ROOT/docs/kernel.md" >scale.json
    run -0 "$GPUBENCH" run scale.json --dry-run
    ((${#lines[@]} == 5))
}

@test "impossible parameters are refused with their cause" {
    conv='"workload": "conv", "params": {"n": 1, "c": 6, "h": 4, "k": 4'
    refused "{$conv}}" '"r" is missing'
    refused "{$conv, \"r\": 5}}" 'larger than the padded input'
    refused "{$conv, \"r\": 3, \"groups\": 3}}" 'must divide both c and k'
    refused "{$conv, \"r\": 3, \"w\": 2147483647}}" 'the limit is'
    refused "{$conv, \"r\": 3, \"algorithm\": \"fastets\"}}" 'did you mean "fastest"'
    refused '{"workload": "stream", "params": {"op": "read", "bytes": 1000}}' 'multiple of 16'
    refused '{"workload": "overheads", "params": {"op": "launch", "bytes": 4}}' 'takes no "bytes"'
    refused '{"workload": "nccl", "params": {"bytes": 7}}' 'multiple of 4'
}
