#!/usr/bin/env bats
# gpubench show, and what the commands that read results share: --filter, and a run's folder.
load ../helpers

REFERENCE=$ROOT/results/reference

# synthetic FOLDER MEDIAN...: a result of one case, with a round for each median in seconds.
synthetic() {
    mkdir -p "$1"
    jq -n '{format: "gpubench-result", version: 1, name: "synthetic", complete: true,
        cases: [{case: "w/cold", workload: "w", mode: "cold", status: "ok",
                 rounds: [$ARGS.positional[] | {median_s: .}]}]}' \
        --jsonargs "${@:2}" >"$1/result.json"
}

@test "show prints what the run printed" {
    echo '{"benchmarks": [{"workload": "gemm", "max_time_s": 0.01, "params": {"size": [8, 9]}}]}' >s.json
    "$GPUBENCH" run s.json --device cpu --rounds 1 --counters none -o out >printed
    "$GPUBENCH" show out | diff printed -
    run -2 "$GPUBENCH" show nothing
}

@test "show, compare and export take the same filters" {
    local filters=(--filter dtype=bf16 --filter size=4096 --filter size=256)
    run -0 "$GPUBENCH" show "$REFERENCE/gemm" "${filters[@]}"
    [[ ${lines[0]} == *": 2 ok" ]]
    run -0 "$GPUBENCH" compare "$REFERENCE/gemm" "$REFERENCE/gemm" "${filters[@]}" --format csv
    [[ ${#lines[@]} == 3 && ${lines[2]} == *m=4096,n=4096,k=4096,dtype=bf16* ]]
    run -0 "$GPUBENCH" export "$REFERENCE/gemm" "${filters[@]}" --format github-action-benchmark
    jq -e 'length == 2' <<<"$output"
}

@test "a run's folder is compared in the run's order, and other folders are not guessed at" {
    synthetic pair/old 1 1.001 1.002 1.001
    synthetic pair/new 2 2.001 2.002 2.001
    run -1 "$GPUBENCH" compare pair
    [[ $output == *"BASE is pair/old and NEW is pair/new"*+99.9%*slower* ]]
    PATH=/nowhere "$GPUBENCH" report pair -o report.md
    grep -q 'Regression in 1 of 1' report.md

    mv pair/old pair/13.0 && mv pair/new pair/12.1
    run -2 "$GPUBENCH" compare pair
    [[ $output == *'separate runs; name BASE and NEW, as in `gpubench compare pair/12.1 pair/13.0`' ]]
    sed -i 's/"complete"/"options": {"toolkits": ["13.0", "12.1"]}, &/' pair/*/result.json
    run -1 "$GPUBENCH" compare ./pair/
    run -2 "$GPUBENCH" compare pair/12.1
    run -2 "$GPUBENCH" compare nothing
    [[ $output == *"nothing does not exist"* ]]
}

@test "report --allow-missing takes a lost case for no regression" {
    jq 'del(.cases[0])' "$REFERENCE/stream/result.json" >fewer.json
    PATH=/nowhere "$GPUBENCH" report "$REFERENCE/stream" fewer.json -o strict.md
    PATH=/nowhere "$GPUBENCH" report "$REFERENCE/stream" fewer.json -o lenient.md --allow-missing
    grep -q 'Regression in 1 of' strict.md
    grep -q 'No regression found' lenient.md
}

@test "a noisy case is called so, with the times that were seen" {
    synthetic wild 0.001 0.02 0.003
    run -0 "$GPUBENCH" show wild
    [[ $output == *" noisy"*"too noisy to trust: its rounds ran from 1.00 ms to 20.0 ms"* ]]
    synthetic a 1 1.3 0.8
    synthetic b 1.02 1.326 0.816
    run -0 "$GPUBENCH" compare a b
    [[ $output == *"too noisy to call"* ]]
    synthetic a 1 1.003 0.997
    synthetic b 1.01999 1.02305 1.01693
    run -0 "$GPUBENCH" compare a b
    [[ $output == *"near the threshold"* ]]
}

@test "a fact about the device that only the later release records is no difference" {
    jq '.environment.device.later_fact = 1' "$REFERENCE/stream/result.json" >later.json
    run -0 "$GPUBENCH" compare "$REFERENCE/stream" later.json
    [[ $output == *"Nothing that was recorded differs"* ]]
}
