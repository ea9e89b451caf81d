#!/usr/bin/env bats
# gpubench health, on synthetic results and with a scripted worker.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers
load ../data/run/helpers

# synthetic FILTER: a sound H200's result, spoilt by the filter.
synthetic() {
    jq -nc -L "$ROOT/tests/data/health" "include \"synthetic\"; sound | $1"
}

save() {
    mkdir -p "$1"
    synthetic "${2:-.}" >"$1/result.json"
}

# judged STATUS 'VERDICT CAUSE...' FILTER: the causes are those of the faults.
judged() {
    synthetic "$3" >one.json
    run "-$1" "$GPUBENCH" health one.json --format json
    local found
    found=$(jq -r '[.verdict, (.gpus[0].findings[] | select(.fault) | .cause)] | join(" ")' <<<"$output")
    [[ $found == "$2" ]] || { echo "$3: $found, not $2" && false; }
}

# use_gpus FILTER...: a machine with a scripted GPU for each filter; "empty" is a dead one.
use_gpus() {
    use_scripted_worker
    cp "$ROOT/tests/data/health/scripted-worker.sh" "$GPUBENCH-worker"
    export GPUS=$PWD/gpus
    mkdir gpus
    local filter gpu=0
    for filter; do
        synthetic "$filter | {device: device, driver: {}}, {case: .cases[]}" >"gpus/$gpu"
        gpu=$((gpu + 1))
    done
}

@test "a sound GPU passes, with its figures beside expectations that are called measured" {
    save out
    run -0 "$GPUBENCH" health out
    [[ $output == *'DRAM '*' 4300 '*' 4344 '*' 4800 '*ok* ]]
    [[ $output == *'were measured on sound cards'*'The GPU is sound.' ]]
}

@test "a real H200's result is sound, and within 5% of each expectation" {
    run -0 "$GPUBENCH" health "$ROOT/results/reference/health" --format json
    jq -e 'all(.gpus[0].checks[]; .measured / .expected | . > 0.95 and . < 1.05)' <<<"$output"
}

@test "a halved power limit and a x4 link fail, each with its cause" {
    judged 1 'faulty power_limit' 'state.power_limit_w = 350 | sustained |= slow_clock(0.6)'
    [[ $(jq -c '[.gpus[0].checks[] | select(.status == "low") | .check]' <<<"$output") == '["sustained"]' ]]
    [[ $output == *'lowered to 350 W from its default of 700 W'* ]]
    judged 1 'faulty link_width' 'state.link_width = 4 | link |= slow(0.25)'
    [[ $output == *'is x4, and could be x16'* ]]
}

@test "every other cause is named" {
    judged 1 'faulty link_speed' 'state.link_generation = 4 | link |= slow(0.5)'
    judged 1 'faulty heat' 'sustained |= (slow_clock(0.7) | telemetry.throttle = 76)'
    judged 1 'faulty power_supply' '.cases[] |= (slow_clock(0.33) | telemetry.throttle = 136)'
    judged 1 'faulty power_draw' 'sustained |= slow_clock(0.7)'
    judged 1 'faulty clock' '.cases[] |= (slow_clock(1000 / telemetry.sm_clock_mhz) | telemetry.throttle = 2)'
    judged 1 'faulty memory_clock' '.cases[] |= (telemetry.memory_clock_mhz = 1600) | dram |= slow(0.5)'
    judged 1 'faulty mps' 'state.mps = 1 | arithmetic |= slow(0.5)'
    judged 1 'faulty mig' 'device.name += " MIG 3g.71gb" | dram |= slow(0.5)'
    judged 1 'faulty ecc_errors' 'state.uncorrected_errors = 1'
    judged 1 'faulty remapped_rows' 'state.repair_failed = 1'
    judged 1 'faulty wrong_answer' 'sustained += {status: "wrong", reason: "synthetic", rounds: []}'
    judged 1 'faulty case_failed' 'tensor += {status: "crashed", reason: "synthetic", rounds: []}'
    judged 1 'faulty unexplained' 'dram |= slow(0.8)'
}

@test "another process is found where NVML hides it, and where it comes in bursts" {
    judged 1 'faulty other_process' 'sustained |= (slow(0.8) | telemetry.other_processes = 1)'
    judged 1 'faulty other_process' 'device.name = "NVIDIA H100 PCIe" | sustained |= slow(0.8)'
    judged 1 'faulty other_process' 'device.compute_capability = "19.0" | sustained |= slow(0.8)'
    judged 1 'faulty other_process' 'sustained.rounds[0].samples_s[5, 6, 7] *= 2'
}

@test "what costs no speed is a note" {
    judged 0 sound 'state += {corrected_errors: 3, remapped_rows: 1, power_limit_w: 690, most_link_generation: 4,
        link_generation: 4} | link |= slow(0.5) | tensor |= (telemetry.other_processes = 1)'
    [[ $(jq -c '[.gpus[0].findings[].cause]' <<<"$output") == \
        '["ecc_errors","remapped_rows","power_limit","host_link","other_process"]' ]]
}

@test "an unknown architecture gets figures and no verdict, and so does a run with a gap" {
    judged 0 unknown 'device += {name: "Future GPU", compute_capability: "19.0"}'
    jq -e '.gpus[0].checks | (.[0] | .measured == 800 and .expected == null) and .[2].basis == "derived"' <<<"$output"
    judged 3 incomplete 'tensor += {status: "skipped", reason: "synthetic", rounds: []}'
    judged 3 incomplete 'del(sustained)'
}

@test "a model that was not measured passes when sound, and a large card fails at half its speed" {
    judged 0 sound h100
    judged 1 'faulty power_draw' 'h100 | (tensor, sustained) |= slow_clock(0.75)'
    judged 0 sound 'card("NVIDIA L40S"; "8.9"; 142; 1024; 350) | (tensor, sustained) |= slow_clock(0.75)'
    judged 1 'faulty power_draw' 'card("NVIDIA L40S"; "8.9"; 142; 1024; 350) | (tensor, sustained) |= slow_clock(0.5)'
}

@test "a low-power card and a laptop are not faulty for what they are built to do" {
    judged 0 sound 'l4 | .cases[] |= slow_clock(0.8) | (tensor, sustained) |= slow(0.65)'
    judged 0 sound 'laptop | state += {link_width: 8, power_limit_w: 60} | link |= slow(0.5)
        | sustained |= (telemetry.throttle = 36)'
    judged 1 'faulty heat' 'laptop | sustained |= (telemetry.throttle = 72)'
    judged 1 'faulty battery' 'laptop | .environment.on_battery = true | dram |= slow(0.3)'
}

@test "a link that was read while idle is not blamed" {
    judged 1 'faulty unexplained' 'state.link_generation = 1 | .cases[3] |= slow(0.5)'
}

@test "a ceiling that cannot be right gives no verdict" {
    judged 0 unknown 'link |= slow(7)'
    judged 0 unknown 'device.peak_gbps = 0'
    judged 0 unknown 'device.processors = 0'
}

@test "one GPU of eight at 0.9 is the odd one out, though it would pass alone" {
    save fleet/0
    for gpu in 1 2 3 4 5 6; do
        mkdir "fleet/$gpu"
        sed "s/GPU-synthetic/GPU-$gpu/" fleet/0/result.json >"fleet/$gpu/result.json"
    done
    save fleet/7 'arithmetic |= slow_clock(0.9) | device.uuid = "GPU-slow"'
    save other 'device.name = "NVIDIA H100 PCIe" | arithmetic |= slow_clock(0.7)
        | device.uuid = "GPU-other"'
    run -0 "$GPUBENCH" health fleet/7
    run -1 "$GPUBENCH" health fleet other
    [[ $output == *'fleet/7: GPU-slow on synthetic'*'odd_one_out'*'0.90 of the median of the 7 other'* ]]
    [[ $output == *'9 GPUs: 8 sound, 1 faulty.' ]]
    # One GPU's results are one peer, which is too few.
    run -0 "$GPUBENCH" health fleet/7 fleet/0 fleet/0
    [[ $output == *'3 results, some of the same GPU: 3 sound.' ]]
}

@test "what is not a result of the suite is refused" {
    save other '.cases[].case += ",other"'
    run -2 "$GPUBENCH" health other
    [[ $output == *'other has no case of the suite "health"'* ]]
    run -2 "$GPUBENCH" health other --duration 60
    [[ $output == *'--duration is for measuring'* ]]
    mkdir empty
    run -2 "$GPUBENCH" health empty
    run -2 "$GPUBENCH" health --duration 0
    run -2 "$GPUBENCH" health --device cpu
}

@test "one GPU gives an ordinary result, and --duration reaches the worker" {
    use_gpus .
    touch health
    run -0 "$GPUBENCH" health --toolkit ./12.1 --duration 600 -o out
    holds out '.name == "health" and .cases[5].device_state.link_width == 16'
    grep burn_in "$WORKER_LOG.requests" | grep -q '"duration_s":600'
    run -0 "$GPUBENCH" health out
}

@test "all GPUs are checked at once but copy in turns, and a dead one is a fault" {
    use_gpus . empty 'state.link_width = 4 | link |= slow(0.25)'
    PAUSE_S=0.05 run -1 --separate-stderr "$GPUBENCH" health --toolkit ./12.1 -o out --format json
    [[ $(jq -c '[.gpus[].findings[0].cause]' <<<"$output") == '[null,"no_result","link_width"]' ]]
    [[ $stderr == *'GPU 1: '*'fallen off the bus'* ]]
    [[ $(awk '{printf "%s", substr($3, 1, 1)}' "$WORKER_LOG") == bebebebe ]]
    run -2 "$GPUBENCH" health --toolkit ./12.1 -o out
    run -0 "$GPUBENCH" health --toolkit ./12.1 -o first --device 0
}

@test "a signal ends the run on every GPU" {
    use_gpus . .
    PAUSE_S=5 "$GPUBENCH" health --toolkit ./12.1 -o out 3>&- &
    await test -s "$WORKER_LOG"
    kill -TERM $!
    local status=0
    wait $! || status=$?
    ((status == 143))
    no_worker_is_left
    holds "out/gpu-$(awk '{print $2; exit}' "$WORKER_LOG")" '.complete == false'
}
