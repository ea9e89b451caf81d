#!/usr/bin/env bats
# explain, and what compare, history and report make of its profiles, on real recordings of an H200.
# shellcheck disable=SC2016 # jq expands it

load ../helpers
load ../data/explain/helpers

# recorded NAME [FILTER]: unpacks that recording into the folder NAME, changed by a jq filter.
recorded() {
    mkdir -p "$1"
    gzip -dc "$CORPUS/recorded/$1.json.gz" | jq "${2:-.}" >"$1/result.json"
}

only() {
    echo ".cases |= map(select(.case | test(\"$1\")))"
}

@test "the first finding has each kernel's cause and line, no twin has it, and its bound holds" {
    recorded faulty && recorded mended && recorded textbook-faulty && recorded textbook-mended
    { mistakes faulty mended && mistakes textbook-faulty textbook-mended; } | tee wrong
    [[ ! -s wrong ]]
    jq -e '.cases | length == 25' faulty.explained
}

@test "compare names each pair's cause in both directions, in place of the machine code" {
    recorded faulty && recorded mended
    { unnamed mended faulty && unnamed faulty mended; } | tee wrong
    [[ ! -s wrong ]]
    run -1 "$GPUBENCH" compare mended faulty --format json
    jq -e '.cases | length == 27 and all(.findings[0].change == "appeared" and (.explanation | contains("machine code") | not))' <<<"$output"
    jq -e '.cases[] | select(.case | test("two_passes")) | .explanation | test("more_work at more_work.cu:\\d+. DRAM traffic: 27\\d MB")' <<<"$output"
    run -0 "$GPUBENCH" compare faulty faulty --format json
    jq -e 'all(.cases[]; .findings == [])' <<<"$output"
}

@test "a finding shows its line's text, its evidence and its advice" {
    recorded faulty "$(only row_norms)"
    run -0 "$GPUBENCH" explain faulty
    [[ $output == *"is bound by L1 and shared memory, at 9"?"% of peak"* ]]
    [[ $output == *"1. uncoalesced at helpers.cuh:15, inlined at uncoalesced.cu:29: about "*"at most "* ]]
    [[ $output == *"const float value = __ldg(values + i);"*"takes 32 sectors where 4 would do."*"Try: "* ]]
    run -0 "$GPUBENCH" explain faulty/result.json --format markdown
    [[ $output == "# faulty on NVIDIA H"* ]]
}

@test "a kernel near its limit gets one sentence" {
    recorded mended "$(only row_norms)"
    run -0 "$GPUBENCH" explain mended
    [[ $output == *"is bound by DRAM, at "*"that is near this unit's"?"limit." ]]
}

@test "on each rung of the ladder, the first finding is what the next rung mends, until the tensor cores are full" {
    recorded ladder
    "$GPUBENCH" explain ladder --format json | jq -c '[.cases[] | .findings[0].cause]' | tee causes
    [[ $(<causes) == '["uncoalesced","low_reuse","low_reuse","no_tensor_cores","warp_mma",null,null,null]' ]]
}

@test "a sweep says why its slow configurations lose, with a profile or with counters alone" {
    recorded ladder
    run -0 "$GPUBENCH" show ladder
    [[ $output =~ "naive takes "[0-9.]+" times as long. Finding: uncoalesced at naive.cu" ]]
    # Synthetic traffic, on the real times.
    recorded ladder '.cases |= map(.kernels = [] | .counters = {} |
        .details.dram_traffic_bytes = if .params.rung == "coalesced" then 2.9e9 else 1.5e9 end)'
    run -0 "$GPUBENCH" show ladder
    [[ $output =~ "coalesced takes "[0-9.]+" times as long. More DRAM traffic: 1.50 GB → 2.90 GB" ]]
    [[ $output != *"naive takes"* ]]
    # So few further bytes cannot account for the further time.
    recorded ladder '.cases |= map(.kernels = [] | .counters = {} |
        .details.dram_traffic_bytes = if .params.rung == "coalesced" then 341e6 else 176e6 end)'
    run -0 "$GPUBENCH" show ladder
    [[ $output != *"DRAM traffic"* ]]
}

@test "Triton's kernel gets its Python line, and PyTorch's own a finding without one" {
    recorded python
    "$GPUBENCH" explain python --format json >explained
    jq -e '.cases[0].findings[0] | .cause == "uncoalesced" and (.file | endswith("strided.py")) and (.text | contains("tl.load"))' explained
    jq -e '.cases[1] | (.kernels | map(.bound)) == ["l2", "dram", "arithmetic"] and
        (.findings | map([.cause, .line])) == [["uncoalesced", null]] and .findings[0].speedup_at_most < 2' explained
}

@test "history names the finding that came with a slowdown" {
    recorded faulty "$(only bank_conflicts_transpose)" && recorded mended "$(only bank_conflicts_transpose)"
    local day side
    for day in 1 2 3 4 5 6 7 8; do
        side=mended && ((day < 7)) || side=faulty
        mkdir -p "nights/$day"
        jq --arg date "2026-03-0${day}T02:00:00Z" '.date = $date | .name = "nightly"' "$side/result.json" >"nights/$day/result.json"
    done
    run -1 "$GPUBENCH" history nights --format json
    jq -e '.cases[0] | .findings[0].cause == "bank_conflicts" and .findings[0].change == "appeared" and
        (.reason | contains("bank_conflicts at bank_conflicts.cu:10"))' <<<"$output"
}

@test "the report shows hot lines and SASS, and keeps source text as text" {
    recorded faulty "$(only row_norms) | .cases[].kernels[].profile.sources[].text += \" // <script>alert(1)</script>\""
    "$GPUBENCH" report faulty -o page.html
    grep -q 'class="[^"]*hot[^>]*> *const float value = __ldg' page.html
    grep -q 'LDG\.E' page.html
    run -1 grep -c '<script>alert' page.html
}

@test "without samples or counters, the launch shape and the compiler tell, and the rest is said to be missing" {
    recorded faulty '.cases[] |= (.counters = {} | del(.bound, .bottleneck) | .kernels[] |=
        (del(.counters) | .profile += {instructions: [], sources: [], missing: "no permission"}))'
    "$GPUBENCH" explain faulty --format json >explained
    jq -e '[.cases[] | select(.case | test("=(local_memory|small_grid|tail|low_occupancy_[rs])")) |
        .findings[0].cause as $cause | .case | contains("=" + $cause)] | length == 8 and all' explained
    jq -e 'all(.cases[].findings[]; .share == null and .speedup_at_most == null)' explained
    jq -e 'all(.cases[] | select(.case | test("uncoalesced|latency")); .findings == [] and .kernels[0].missing == "no permission")' explained
    run -0 "$GPUBENCH" explain faulty
    (($(grep -c "Missing: no permission" <<<"$output") == 1))
}

@test "without counters, waiting is no finding, waste has no share, and compare does not take that for a change" {
    recorded mended '.cases[].kernels[] |= del(.counters)' && recorded faulty
    "$GPUBENCH" explain mended --format json >explained
    jq -e 'all(.cases[].findings[]; .share == null and (.cause | test("latency|barrier") | not))' explained
    jq -e 'all(.cases[].kernels[]; .missing | contains("no counters"))' explained
    run -1 "$GPUBENCH" compare mended faulty --format json
    jq -e 'all(.cases[]; .findings == [])' <<<"$output"
}

@test "a math function's name on a line is no finding where the code has no expansion" {
    recorded mended "$(only double_literals) | .cases[].kernels[].profile.sources[].text = \"y = exp(x);\""
    "$GPUBENCH" explain mended --format json | jq -e '.cases[0].findings == []'
}

@test "a result of release 1.0.0 is explained as far as it goes" {
    run -0 "$GPUBENCH" explain "$ROOT/tests/data/version-1/gemm"
    [[ $output == *"the result has no profile by source line"* ]]
}

@test "a finding that the compiler's figures give is in the report too, beside the case's bound" {
    recorded ladder '.cases |= [.[0] | .details.spill_bytes = 24 | .kernels[] |= del(.profile, .counters)]'
    run -0 "$GPUBENCH" explain ladder
    [[ $output == *"As a whole it is bound"*"1. local_memory"* && $output != *"has no counters to tell"* ]]
    require_program gnuplot
    "$GPUBENCH" report ladder -o page.html
    grep -q "gave each thread 24 bytes" page.html
}

@test "a damaged profile, and options that do not fit, are refused by name" {
    recorded faulty "$(only row_norms) | .cases[0].kernels[0].profile.instructions[3].source = 999"
    run -2 "$GPUBENCH" explain faulty
    [[ $output == *"is not among the sources"* ]]
    recorded mended "$(only row_norms)"
    run -2 "$GPUBENCH" explain mended -o out
    [[ $output == *"--output is for measuring"* ]]
    run -2 "$GPUBENCH" explain mended --filter 'nothing*'
    run -2 "$GPUBENCH" explain gemm --device cpu
    [[ $output == *"profiles GPU kernels"* ]]
}

@test "an instruction gets the user's line through inlined headers and the compiler's subroutines" {
    PATH=$PATH:/usr/local/cuda/bin
    require_program nvcc
    mkdir "my kernels"
    printf '%s\n' '__device__ inline double half_of(float x)' '{' '    return 0.1 * x;' '}' >"my kernels/own.cuh"
    printf '%s\r\n' '#include "own.cuh"' 'extern "C" __global__ void k(float *sum, long *n)' '{' \
        '    float x = half_of(sum[1]);' '    n[0] %= n[1];' '    atomicAdd(sum, x);' '}' >"my kernels/k.cu"
    nvcc -cubin -lineinfo "my kernels/k.cu" -o lines.cubin
    "$PROGRAMS/tests/cli/print_lines" lines.cubin k | grep -v ^other | sort -u | tee lines
    diff lines - <<'END'
atomic k.cu:6 0     atomicAdd(sum, x);
fp64 own.cuh:3 4     return 0.1 * x;
special k.cu:5 0     n[0] %= n[1];
END
}
