#!/usr/bin/env bats
# The command workload.
# shellcheck disable=SC2016

load ../helpers

# suite COMMAND [PARAMS]: writes suites/s.json, with one benchmark named "x".
suite() {
    mkdir -p suites
    jq -n --argjson command "$1" --argjson params "${2:-{\}}" '{name: "s", max_time_s: 0.01,
        benchmarks: [{workload: "command", $params, command: ({name: "x"} + $command)}]}' \
        >suites/s.json
}

measure() {
    rm -rf out
    "$GPUBENCH" run suites/s.json --device cpu --rounds 1 -o out
}

holds() {
    jq -e ".cases | debug | $1" out/result.json
}

refused() {
    suite "$2" "${3:-}"
    run -2 "$GPUBENCH" run suites/s.json --dry-run
    [[ $output == *"$1"* ]]
}

@test "the wall time is measured, for each value of a parameter" {
    suite '{"argv": ["sleep", "{s}"]}' '{"s": [0.01, 0.05]}'
    measure
    holds 'map(.case) == ["command/warm/name=x,s=0.01", "command/warm/name=x,s=0.05"]
        and .[0].time_s >= 0.01 and .[1].time_s >= 0.05'
}

@test "a printed time is the median of those in both streams, and has an id of its own" {
    suite '{"argv": ["sh", "-c", "printf \"t= 9 ms\\r\\nt=2.5e0 ms\\n\\377\\n\"; echo t=1 ms >&2"],
        "time_pattern": "^t=(.+) ms$", "time_unit": "ms"}'
    measure
    holds '.[0] | .case == "command/warm/name=x,timed=printed" and .time_s == 0.0025'
}

@test "arguments reach the program as they are, in its folder and environment" {
    mkdir -p suites/bin suites/in
    printf '#!/bin/sh\nprintf "%%s|" "$@" "$A" "${GONE-unset}" "${PWD##*/}" >seen\n' >suites/bin/tell
    chmod +x suites/bin/tell
    suite '{"argv": ["tell", "{v}", "{{v}}", "${v}", "{1: 2}", ""], "folder": "in",
        "env": {"PATH": "../bin", "A": "{n}", "GONE": null}}' '{"v": "$(touch no); {n} *", "n": 3}'
    GONE=1 measure
    [[ $(<suites/in/seen) == '$(touch no); {n} *|{v}|${v}|{1: 2}||3|unset|in|' ]]
}

@test "the program gets the user's library path, and no GPU on the CPU" {
    suite '{"argv": ["sh", "-c", "env >seen"]}'
    LD_LIBRARY_PATH=/mine measure
    grep -qx LD_LIBRARY_PATH=/mine suites/seen
    grep -qx CUDA_VISIBLE_DEVICES= suites/seen
    (unset LD_LIBRARY_PATH && measure)
    run -1 grep LIBRARY_PATH= <(grep -E '^(LD|GPUBENCH)' suites/seen)
}

@test "one case is compared between two environments" {
    for time in 10 20; do
        mkdir "env$time"
        printf '#!/bin/sh\necho took %s\n' "$time" >"env$time/tool"
        chmod +x "env$time/tool"
    done
    suite '{"argv": ["tool"], "time_pattern": "took (.+)", "time_unit": "µs"}'
    PATH=$PWD/env10:$PATH "$GPUBENCH" run suites/s.json --device cpu -o old
    PATH=$PWD/env20:$PATH "$GPUBENCH" run suites/s.json --device cpu -o new
    run -1 --separate-stderr "$GPUBENCH" compare old new --format json
    jq -e '.cases[0] | .verdict == "slower" and (.ratio - 2 | fabs) < 1e-9' <<<"$output"
}

failed_with() {
    suite "$2"
    run -1 measure
    jq -e --arg text "$1" '.cases[0] | debug | .status == "failed" and .time_s == null
        and (.reason | contains($text))' out/result.json
}

@test "a program that fails has no time, and the reason quotes it" {
    failed_with "status 3: no module" '{"argv": ["sh", "-c", "echo no module >&2; exit 3"]}'
    failed_with "Segmentation fault" '{"argv": ["sh", "-c", "kill -SEGV $$"]}'
    failed_with 'no program "no-such"' '{"argv": ["no-such"]}'
    failed_with "is not a folder" '{"argv": ["true"], "folder": "absent"}'
    failed_with "matches time_pattern: hi" \
        '{"argv": ["echo", "hi"], "time_pattern": "t=(.+)", "time_unit": "s"}'
    failed_with '"1,5", which is not a time' \
        '{"argv": ["echo", "t=1,5"], "time_pattern": "t=(.+)", "time_unit": "s"}'
}

@test "a time is found after a long log, and never taken from a part of the output" {
    suite '{"argv": ["sh", "-c", "echo t=900; yes | head -c 3000000; echo t=5; echo t=5"],
        "time_pattern": "t=(.+)", "time_unit": "ms"}'
    measure
    holds '.[0].time_s == 0.005'
    failed_with "more than the 64 MiB" '{"argv": ["sh", "-c", "echo t=5; yes | head -c 70000000"],
        "time_pattern": "t=(.+)", "time_unit": "ms"}'
}

# printing TEXT PATTERN: a command that prints TEXT, and is timed by PATTERN.
printing() {
    jq -n --arg text "$1" --arg time_pattern "$2" \
        '{argv: ["echo", $text], $time_pattern, time_unit: "s"}'
}

@test "a pattern that takes only a part of a number gives no time" {
    failed_with "only a part" "$(printing "took 1.5e-05 s" 'took ([0-9.]+)')"
    failed_with "only a part" "$(printing "took 1.5e-05 s" '([0-9.]+) s')"
    failed_with "only a part" "$(printing "took 1,234.5 s" '([0-9.]+) s')"
    failed_with "only a part" "$(printing "took 1,234.5 s" 'took ([0-9.]+)')"
    failed_with "only a part" "$(printing "took 12.5 s" '(\d+) s')"
    failed_with "only a part" "$(printing "took 12.5 s" 'took (\d+)')"
    failed_with "only a part" "$(printing "took 12.5 s" '.*([0-9.]+) s')"
    for text in 1m2.5s 1:02.5s 12,5s; do
        failed_with "only a part" "$(printing "took $text" '([0-9.]+)s')"
        failed_with "only a part" "$(printing "took $text" 'took ([0-9.]+)')"
    done
    suite "$(printing "12,5" '^\d+,(\d+)')"
    measure
    holds '.[0].time_s == 5'
    suite "$(printing "12:30:45 took 4" '\d+ took (\S+)')"
    measure
    holds '.[0].time_s == 4'
    for text in "took 2.5." "7,2.5,100" "2.5s" "µ2.5e"; do
        suite "$(printing "$text" '(2\.5)')"
        measure
        holds '.[0].time_s == 2.5'
    done
}

@test "a program that hangs times out, and its children end with it" {
    suite '{"argv": ["sh", "-c", "sleep 30 & echo $! >child; wait"]}'
    jq '.timeout_s = 1' suites/s.json >edited && mv edited suites/s.json
    run -1 measure
    holds '.[0].status == "timeout"'
    for _ in {1..50}; do
        grep -qs '^State:.[^Z]' "/proc/$(<suites/child)/status" || return 0
        sleep 0.1
    done
    false
}

@test "a faulty command is refused with its place" {
    refused 'command: argv: it must be an array' '{"argv": "python3 train.py"}'
    refused 'argv[1]: it must be text' '{"argv": ["sleep", 1]}'
    refused 'name: it is empty' '{"name": "", "argv": ["true"]}'
    refused 'did you mean "argv"' '{"args": ["true"]}'
    refused '{btach} names no parameter' '{"argv": ["echo", "{btach}"]}' '{"batch": 1}'
    refused '"batch" is not used' '{"argv": ["true"]}' '{"batch": [1, 2]}'
    refused '"time_unit" is missing' '{"argv": ["true"], "time_pattern": "(.+)"}'
    refused 'needs one group' '{"argv": ["true"], "time_pattern": "t", "time_unit": "s"}'
    refused 'time_pattern: ' '{"argv": ["true"], "time_pattern": "(", "time_unit": "s"}'
}

@test "the examples' suite names programs that exist" {
    run -0 "$GPUBENCH" run "$ROOT/examples/frameworks.json" --dry-run
    [[ $output == *name=pytorch* ]]
    for script in $(jq -r '.benchmarks[].command.argv[1]' "$ROOT/examples/frameworks.json"); do
        [[ -f $ROOT/examples/$script ]]
    done
}
