#!/usr/bin/env bats
# Profiles by range and their comparison, from the real recordings in tests/data/profile.
# shellcheck disable=SC2016,SC2154

load ../helpers

DATA=$ROOT/tests/data/profile

# replay NAME OPTION...: profiles a command that leaves a recording where its own would be.
replay() {
    require_built_with CUDA
    "$GPUBENCH" profile -o "$1" "${@:2}" -- \
        sh -c 'zcat "$0" >"$GPUBENCH_PROFILE_SPOOL/1"' "$DATA/$1.spool.gz"
}

unpack() {
    for change; do zcat "$DATA/gpt2-$change.json.gz" >"$change.json"; done
}

# Prints the path of each range that has work of its own.
paths() {
    jq -r '.breakdown as $all
        | def path: $all.ranges[.] | if .parent then (.parent | path) + "/" + .name else "" end;
        $all.work[].range | path' "$1/result.json" | sort -u
}

first_row() {
    "$GPUBENCH" compare "$@" | grep -A1 'what changed' | tail -1
}

@test "every launch of a GPT-2 step is in a range, and backward work in its forward module" {
    require_built_with CUDA
    run -0 --separate-stderr replay gpt2 --by range --top 1000
    [[ $stderr == *"GPU time of a step, of which 100.0% is in a range"* ]]
    local layer=/GPT2LMHeadModel/transformer/transformer.h.1/transformer.h.1.mlp/transformer.h.1.mlp.c_fc
    paths gpt2 >found
    grep -x "$layer/aten::addmm" found
    grep -x "$layer/AddmmBackward0/aten::mm" found
    # A view launches nothing, and its backward does.
    grep 'h.1.attn/SplitBackward0/aten::cat$' found
    run -1 grep '^/[A-Za-z]*Backward' found
    jq -e '[.traceEvents[] | select(.name == "transformer.h.1.attn") | .cat] | unique == ["gpu_range", "range"]' \
        gpt2/trace.json
}

@test "a graph's replay has the modules of the step that was captured" {
    replay gpt2 --by range
    replay graph --by range
    modules() { paths "$1" | grep -o '.*/transformer[^/]*' | sort -u; }
    [[ $(modules graph | wc -l) -gt 20 && $(modules graph) == "$(modules gpt2)" ]]
}

@test "operators are split by their shapes on request" {
    require_built_with CUDA
    run -0 --separate-stderr replay mlp --by operator --shapes
    [[ $stderr == *"3  aten::addmm [[256], [512, 256], [256, 256], [], []]"* ]]
}

@test "--profiler-api and --step pick what is in the profile, and say when they find nothing" {
    replay mlp --profiler-api --step 'step *'
    jq -e '.cases[] | select(.case | contains("GeluCUDA")) | .counters.calls.value == 18' mlp/result.json
    jq -e '.breakdown.rounds[0] | .steps > 2 and .outside_s == 0' mlp/result.json
    run -0 replay gpt2 --step nothing
    [[ $output == *'no range named "nothing"'* ]]
    run -0 replay graph --profiler-api
    [[ $output == *"never called cudaProfilerStart"* ]]
    run -2 "$GPUBENCH" profile --shapes -- true
}

@test "under --by, Python still runs its own sitecustomize" {
    require_built_with CUDA
    require_program python3
    mkdir site
    echo 'print("own")' >site/sitecustomize.py
    PYTHONPATH=$PWD/site run -0 --separate-stderr "$GPUBENCH" profile --by range -- \
        python3 -B -c 'import sitecustomize as s; print(s.__file__)'
    [[ $output == "own"$'\n'"$PWD/site/sitecustomize.py" ]]
}

@test "each planted change is the first row of its comparison" {
    unpack none eager fp32 contiguous item
    [[ $(first_row none.json eager.json) == *"transformer.h.*.attn (12)"*"other kernels"* ]]
    [[ $(first_row none.json fp32.json) == *"aten::mm "*"other kernels: "*f32* ]]
    [[ $(first_row none.json contiguous.json) == *"h.6.mlp.act"*"+aten::contiguous" ]]
    [[ $(first_row none.json item.json) == *"idle, after aten::item"*"1 more wait"* ]]
    [[ $(first_row none.json contiguous.json --by operator) == *"aten::copy_"*"more calls"* ]]
}

@test "one round a side leads with the difference, and its parts add up" {
    unpack none eager
    run -0 "$GPUBENCH" compare none.json eager.json
    [[ ${lines[0]} == *"GPU time of a step: 55.3 ms → 93.7 ms"*unconfirmed && ${#lines[@]} -lt 24 ]]
    "$GPUBENCH" compare none.json eager.json --format json |
        jq -e '.profile | ([.parts[].change_s] | add) - .gpu_time.change_s | fabs < 1e-12'
}

@test "a wait that came with other work is not blamed for idle time that it cannot explain" {
    unpack none eager
    run -0 "$GPUBENCH" compare none.json eager.json
    [[ $output == *"-419 µs"*" idle "*"mostly "* && $output != *"more wait"* ]]
    jq '.breakdown.idle |= map(select(.cause == "queued").time_s *= 3)
        | .breakdown.rounds[0].idle_s += 0.004' eager.json >gaps.json
    run -0 "$GPUBENCH" compare none.json gaps.json
    [[ $output == *"+3.58 ms"*" idle "*"mostly between queued kernels"* && $output != *"more wait"* ]]
}

@test "show prints a screen of a stored profile, and the report says what changed" {
    unpack none contiguous
    (($("$GPUBENCH" show none.json | wc -l) < 60))
    (($("$GPUBENCH" show none.json --top 10000 | wc -l) > 500))
    PATH=/nowhere "$GPUBENCH" report none.json contiguous.json -o report.md
    grep -E '^- .* in transformer.h.6.mlp.act: other kernels: .*contiguous' report.md
}

@test "a single sample has no interval" {
    unpack none
    "$GPUBENCH" export none.json --format github-action-benchmark |
        jq -e '.[] | select(.name == "profile/program") | has("range") | not'
}

@test "in fp32, ResNet's rows pair like kernels, tell them apart, and name what rose" {
    for change in none fp32; do zcat "$DATA/resnet-$change.json.gz" >$change.json; done
    run -0 "$GPUBENCH" compare none.json fp32.json
    [[ ${lines[4]} == "-8.12 ms "*batch_norm* && $output == *"largest rise is in"[[:space:]]aten::convolution_backward.* ]]
    [[ ${lines[7]} == *threshold_backward*"…4,"*" for "*"…8,"* ]]
    # cuDNN's names all begin alike, and each pass's row must hold that pass's kernels alone.
    "$GPUBENCH" compare none.json fp32.json --by kernel --format json >parts.json
    jq -e --slurpfile compared parts.json '
        ([.breakdown.work[] | select(.kernel | startswith("sm90_xmma_wgrad")) | .times_s[0]] | add)
        - ([$compared[0].profile.parts[] | select(.name | startswith("sm90_xmma_wgrad")) | .base_s] | add)
        | fabs < 1e-9' none.json
}

@test "another precision is named before the rows, and other changes name none" {
    unpack none eager fp32 contiguous item
    for change in none fp32; do zcat "$DATA/resnet-$change.json.gz" >resnet-$change.json; done
    for model in "" resnet-; do
        run -0 "$GPUBENCH" compare "${model}none.json" "${model}fp32.json"
        [[ ${lines[2]} == "- Precision: bf16 → fp32"* ]]
        "$GPUBENCH" compare "${model}fp32.json" "${model}none.json" --format json |
            jq -e '.profile | .base_precision == "fp32" and .new_precision == "bf16"'
    done
    # Synthetic: the fp32 loss takes twenty times as long, and so most of the step.
    jq '(.breakdown.work[] | select(.kernel | startswith("cunn_SoftMax")) | .times_s[0]) *= 20' \
        none.json >loss.json
    for change in eager contiguous item loss; do
        "$GPUBENCH" compare none.json $change.json --format json | jq -e '.profile.new_precision == null'
    done
}

@test "a precision is read from types in a kernel's name, and not from its other words or its hash" {
    unpack none
    local base new expected
    while read -r base new expected; do
        # Synthetic: every kernel of a side gets the one name.
        jq --arg name "$base" '.breakdown.work[].kernel = $name' none.json >base.json
        jq --arg name "$new" '.breakdown.work[].kernel = $name' none.json >new.json
        run -0 "$GPUBENCH" compare base.json new.json --format json
        [[ $(jq -r '.profile | "\(.base_precision) \(.new_precision)"' <<<"$output") == "$expected" ]]
    done <<'END'
cupy_add__float16 cupy_add__bfloat16 fp16 bf16
cupy_add__float64 cupy_add__float32 fp64 fp32
scale<Half,float> scale<float,float> fp16 fp32
xmma_fprop_f16f16_f16f16_f16 xmma_fprop_interleaved_i8i8_i8i32_f32 fp16 int8
xmma_gemm_f16f16_f16f32_f32 xmma_gemm_f16f32_f16f32_f32 null null
cupy_add__float16 add#0af64000 null null
cupy_add__float16 add#00f32000 null null
matmul<float> matmul_double_buffered null null
reduce<float> reduce_half_warp<float> null null
gemm<double> batchgemm<double> null null
scan<double> scan_buf32<double> null null
END
}

@test "a change in one block is shown by its modules, though it is in several of them" {
    zcat "$DATA/resnet-none.json.gz" >none.json
    # Synthetic: the backward pass of one block takes four times as long.
    jq '.breakdown.ranges as $ranges
        | def path: $ranges[.] | if .parent then (.parent | path) + "/" + .name else "" end;
        (.breakdown.work[] | select(.range | path | test("/layer3.1/.*Backward")) | .times_s[0]) *= 4' \
        none.json >slower.json
    [[ $(first_row none.json slower.json) == *" layer3.1.conv"* ]]
}

@test "the GPU time that --filter kept says so, and is compared only with the same work" {
    replay gpt2 --by range --rounds 2
    mv gpt2 all
    run -0 replay gpt2 --by range --rounds 2 --filter nvjet
    [[ $output == *"a step in the work that --filter kept"*"27 launches that --filter kept"* ]]
    run -0 "$GPUBENCH" compare gpt2 gpt2
    [[ $output == *'only that of the work that `profile --filter` kept'* ]]
    # The replay's own wall time is noise, so the status is not asserted.
    run "$GPUBENCH" compare gpt2 all --format json
    jq <<<"$output" -e '.profile == null
        and (.cases[] | select(.case == "profile/step-gpu") | .verdict == "incomparable" and (.regression | not))'
}

# rounds FILE: a synthetic profile of three rounds, which repeats the real one within 0.1%.
rounds() {
    jq 'def thrice: . * 0.999, ., . * 1.001;
        .breakdown.rounds |= [.[0], .[0], .[0]] | .breakdown.work[].times_s |= [.[0] | thrice]
        | .cases[].rounds |= [{median_s: (.[0].median_s | thrice)}]' "$1" >"rounds-$1"
}

@test "with rounds a slower step is a regression, and a longer run or a replaced kernel is none" {
    unpack none eager
    rounds none.json
    rounds eager.json
    run -1 "$GPUBENCH" compare rounds-none.json rounds-eager.json
    [[ ${lines[0]} == *" ± "*slower && ${lines[-1]} == Regression:* ]]
    sed 's/nvjet_sm90/nvjet_new/g' rounds-none.json |
        jq '(.cases[] | select(.case | test("/(program|gpu-busy)$")) | .rounds[].median_s) *= 2' >longer.json
    run -0 "$GPUBENCH" compare rounds-none.json longer.json
    [[ ${lines[0]} == *same ]]
}

@test "a step that only the host made slower is a regression beyond what equal runs show" {
    unpack none
    rounds none.json
    for factor in 1.06 1.3; do
        jq --argjson factor $factor '.breakdown.rounds[] |= (.idle_s += (.busy_s + .idle_s) * ($factor - 1))
            | (.cases[] | select(.case == "profile/step") | .rounds[].median_s) *= $factor' \
            rounds-none.json >$factor.json
    done
    run -0 "$GPUBENCH" compare rounds-none.json 1.06.json
    run -1 "$GPUBENCH" compare rounds-none.json 1.3.json
    [[ ${lines[3]} == *" idle "* ]]
}

@test "profiles without a breakdown, as release 1.0.0 stored them, compare by kernel" {
    unpack none eager
    for name in none eager; do
        jq 'del(.breakdown) | .cases |= map(select(.case | startswith("profile/step") | not))' \
            $name.json >old-$name.json
    done
    run -0 "$GPUBENCH" compare old-none.json old-eager.json
    [[ ${lines[0]} == *"GPU time of the whole run"* && ${lines[2]} == *softmax*" for cudnn"* ]]
    run -0 "$GPUBENCH" compare old-none.json old-eager.json --by range
    [[ $output == *"A side has no ranges"* ]]
    run -0 "$GPUBENCH" compare old-none.json eager.json
    [[ $output == *"Only one side has steps"* ]]
}

@test "the report has a profile's step, its tree and the waterfall" {
    require_program gnuplot
    unpack none eager
    "$GPUBENCH" report none.json -o one.md
    grep 'A step: 61.0 ms' one.md
    grep 'transformer.h.3.attn' one.md
    run -1 grep 'Peak of' one.md
    "$GPUBENCH" report none.json eager.json -o two.md
    grep -F 'transformer.h.*.attn (12)' two-plots/change-in-the-gpu-time-*.svg
}
