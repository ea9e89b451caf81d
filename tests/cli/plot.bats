#!/usr/bin/env bats

load ../helpers
load ../data/report/results

setup() {
    require_program gnuplot
}

@test "plot picks every fitting kind, and each script redraws its picture alone" {
    run -0 --separate-stderr "$GPUBENCH" plot "$DATA/all" -o plots
    [[ ${stderr:?} == *"In no plot: 1 wrong, such as conv/cold/n=9,k=64"*"In no plot: 2 skipped"* ]]
    [[ $stderr != *" ok "* ]]
    [ "$output" = "$(printf 'plots/%s.svg\n' {gemm-throughput,stream-bandwidth}-against-size \
        overheads-latency ladder-4096 \
        kernel-axpy-bandwidth-by-block-and-unroll{,-2} conv-throughput gemm-roofline \
        over-time-conv-cold-n-8-k-64)" ]
    for picture in "${lines[@]}"; do
        rm -rf alone && mkdir alone
        cp "${picture%.svg}".{gp,csv} alone
        run -0 gnuplot alone/*.gp
        [ -z "$output" ]
        cmp "$picture" alone/*.svg
    done
}

@test "a plot has units, round ticks and its machine" {
    "$GPUBENCH" plot "$DATA/all" -o plots --filter workload=stream --filter workload=gemm
    run -0 visible_text plots/stream-bandwidth-against-size.svg
    [[ $output == *"256 B"*"16 MiB"* && $output == *"Bandwidth (GB/s)"* ]]
    [[ $output == *"Synthetic GPU, driver 1.0, CUDA 13.0"* ]]
    run -0 visible_text plots/gemm-throughput-against-size.svg
    [[ $output == *4096* && $output == *"Throughput (TFLOP/s)"* ]]
}

@test "plotted values are the result's, and a wrong case has none" {
    "$GPUBENCH" plot "$DATA/all" -o plots
    # 2 * 4096^3 FLOP at 600 TFLOP/s, after 5 us.
    [ "$(from_csv plots/gemm-throughput-against-size.csv 'round(float(rows[-1]["y"]), -1)')" = 590.0 ]
    [ "$(from_csv plots/gemm-throughput-against-size.csv \
        'all(float(r["low"]) < float(r["y"]) < float(r["high"]) for r in rows)')" = True ]
    [ "$(from_csv plots/conv-throughput.csv '*[r["case"] for r in rows]')" = conv/cold/n=8,k=64 ]
    [ "$(from_csv plots/ladder-4096.csv '*[round(float(r["value"])) for r in rows]')" = "0 8 32 40" ]
    [ "$(from_csv plots/kernel-axpy-bandwidth-by-block-and-unroll-2.csv \
        '*[r["case"] for r in rows if r["best"] == "1"]')" = kernel/cold/name=axpy,n=4000,BLOCK=128,UNROLL=4 ]
}

@test "the roofline has counted intensity and measured ceilings, even of filtered cases" {
    "$GPUBENCH" plot "$DATA/all" -o plots --filter dtype=fp32 --filter size=256
    [ "$(from_csv plots/gemm-roofline.csv '*[round(float(r["flop_per_byte"])) for r in rows]')" = 43 ]
    [[ $(visible_text plots/gemm-roofline.svg) =~ fp32:\ (39.9|40.0).*memory\ (2.99|3.00)\ TB/s ]]
    "$GPUBENCH" plot "$DATA/toolkits/12.1" -o plots
    [[ $(visible_text plots/gemm-roofline.svg) == *"No memory ceiling"* ]]
}

@test "the roofline has the GPU's own ceilings where they are known, and names its points" {
    # An H200's facts over synthetic times. The bf16 case computes in fp32, so that is its roof.
    jq '.environment.device = {name: "NVIDIA H200", compute_capability: "9.0", processors: 132,
            sm_clock_mhz: 1980, peak_gbps: 4814} |
        .cases |= [.[0, 5], (.[10] | .counters.fp32_flops = .counters.counted_flops)]' \
        "$DATA/toolkits/12.1/result.json" >h200.json
    "$GPUBENCH" report h200.json -o page.md
    run -0 visible_text page-plots/gemm-roofline.svg
    [[ $output == *"fp32: 66.9"*"tf32: 535"*"memory 4.81 TB/s"*gemm* && $output != *bf16* ]]
    "$GPUBENCH" plot "$DATA/toolkits/12.1" -o plots --filter dtype=fp32
    [[ $(visible_text plots/gemm-roofline.svg) == *256³*512³*4096³* ]]
}

@test "a colour means one thing in all the plots" {
    jq '.cases += [.cases[0, 10] | .case += "#" | .params.m = 77]' "$DATA/all/result.json" >mixed.json
    "$GPUBENCH" plot mixed.json -o plots --filter workload=gemm --filter workload=stream
    grep -Fx 'array hues[3] = [1, 2, 3]' plots/gemm-throughput-against-size.gp # fp32, tf32, bf16
    grep -Fx 'array hues[3] = [1, 2, 3]' plots/gemm-roofline.gp
    [ "$(from_csv plots/gemm-throughput.csv '*[r["name"] + r["colour"] for r in rows]')" = "fp321 bf163" ]
    grep -Fx 'array hues[2] = [4, 5]' plots/stream-bandwidth-against-size.gp
}

@test "power is drawn with its limit, and a reading that lags says so" {
    for instant in true false; do
        jq --argjson instant $instant '.environment.device += {power_limit_w: 700, instant_power: $instant} |
            .cases |= map(select(.series) | .series[1].name = "power_w")' "$DATA/all/result.json" >$instant.json
        "$GPUBENCH" plot $instant.json -o $instant
    done
    [[ $(visible_text false/over-time-*.svg) == *"lags the clock"*"the limit, 700"* ]]
    [[ $(visible_text true/over-time-*.svg) != *lags* ]]
}

@test "two toolkits give speed-ups with verdicts, and a line each" {
    "$GPUBENCH" plot "$DATA/toolkits" -o plots
    [ "$(from_csv plots/gemm-speed-up-of-cuda-13-0-over-cuda-12-1.csv \
        '*sorted({r["verdict"] + str(round(float(r["speed_up"]), 1)) for r in rows})')" = "faster1.1 same1.0 slower0.8" ]
    [[ $(visible_text plots/gemm-speed-up-*.svg) == *"Speed-up over CUDA 12.1"* ]]
    [[ $(visible_text plots/gemm-throughput-against-size.svg) == *"bf16, CUDA 12.1"*"bf16, CUDA 13.0"* ]]
}

@test "results of one set-up are told apart by their folders" {
    "$GPUBENCH" plot "$DATA"/nights/2026-01-0{1,2} -o plots
    [ -s plots/gemm-speed-up-of-2026-01-02-over-2026-01-01.svg ]
}

@test "a nightly folder gives each case's history with its change points" {
    run -0 --separate-stderr "$GPUBENCH" plot "$DATA/nights" -o plots
    [[ ${stderr:?} == *"for nightly results"* ]]
    [ "${#lines[@]}" = 2 ]
    [[ $(visible_text "${lines[0]}") =~ 2026-01-26:\ \+(9|10)\..%\ step\;\ driver.version\ 1.0\ →\ 2.0 ]]
    [ "$(from_csv "${lines[1]%.svg}.csv" '*[r["run"] for r in rows if r["stray"] == "1"]')" = 10 ]
}

@test "runs of one day are told apart by their times" {
    mkdir nights
    for second in 1 2 3; do
        jq ".date = \"2026-01-01T02:00:0${second}Z\"" "$DATA/nights/2026-01-0$second/result.json" >"nights/$second.json"
    done
    run -0 "$GPUBENCH" plot --history nights -o plots
    run -0 visible_text "${lines[0]}"
    [[ $output == *"Run, on 2026-01-01"* && $output == *02:00:01* && $output == *02:00:03* ]]
}

@test "a legend names a default only against its alternative" {
    run -0 --separate-stderr "$GPUBENCH" plot "$ROOT/results/reference/memcpy" -o plots
    [ "$(from_csv plots/memcpy-bandwidth-against-size.csv '*sorted({r["name"] for r in rows}), sep="/"')" = \
        "d2d/d2h, pageable/d2h, pinned/h2d, pageable/h2d, pinned" ]
}

@test "--x, --y, --series and --filter choose any column" {
    run -0 "$GPUBENCH" plot "$DATA/all" -o plots --x UNROLL --y time_s --series BLOCK --filter name=axpy
    # One plot for each n: a line never joins cases that differ in something else.
    [ "${#lines[@]}" = 2 ]
    [ "$(from_csv "${lines[0]%.svg}.csv" '*[r["name"][6:] + ":" + r["x"] for r in rows[:4]]')" = "64:1 64:2 64:4 128:1" ]
    run -0 "$GPUBENCH" plot "$DATA/all" -o plots --x dtype --y busy --filter 'gemm/*/m=256,*'
    [ "$(from_csv "${output%.svg}.csv" '*[r["name"] + ":" + r["value"] for r in rows]')" = "fp32:50 tf32:50 bf16:50" ]
    run -0 --separate-stderr "$GPUBENCH" plot "$DATA/all" -o plots --x dram_bytes --y gflops --series dtype
    [[ ${stderr:?} == *"In no plot: 48 ok (without the plotted columns"* ]]
    [ "$(from_csv "${output%.svg}.csv" 'len(rows), rows[0]["x"]')" = "15 786432" ]
    run -0 "$GPUBENCH" plot "$DATA/all" -o plots --filter bytes=1MiB
    [ "$(from_csv "${output%.svg}.csv" '*[r["name"] for r in rows]')" = "copy triad" ]
}

@test "along m, squares make their own lines, and no line joins other shapes" {
    jq 'def shape($m; $n): .case += "#\($m)" | .params += {m: $m, n: $n, k: $n};
        .cases += [.cases[0] | shape(1; 4096), shape(32; 4096), shape(16; 77)]' \
        "$DATA/toolkits/12.1/result.json" >shapes.json
    for series in "" "--series dtype"; do
        # shellcheck disable=SC2086 # several words
        run -0 "$GPUBENCH" plot shapes.json -o plots --x m $series
        [ "$output" = "$(printf 'plots/gemm-throughput%s.svg\n' -against-size -against-m '')" ]
        [ "$(from_csv "${lines[0]%.svg}.csv" 'len(rows), len({r["name"] for r in rows})')" = "15 3" ]
        [ "$(from_csv "${lines[1]%.svg}.csv" '*[r["x"] for r in rows]')" = "1 32 4096" ]
        [[ $(visible_text "${lines[1]}") == *"n=4096, k=4096, fp32"* ]]
    done
    run -0 "$GPUBENCH" plot shapes.json -o plots --filter size=16x77x77
}

@test "a profile's plots say that they hold only its costliest kernels" {
    jq '.cases |= [range(25) as $i | .[0] + {case: "k\($i)", workload: "profile",
        params: {name: "k\($i)"}, counters: {total_s: {value: (25 - $i)}}}]' \
        "$DATA/toolkits/12.1/result.json" >profile.json
    run -0 --separate-stderr "$GPUBENCH" plot profile.json -o plots
    [[ ${stderr:?} == *"In no plot: 5 ok"* ]]
    [[ $(visible_text "${lines[0]}") == *"The 20 costliest of 25"* ]]

    jq '.label = "new" | .cases[0] += {case: "fresh", params: {name: "fresh"}}' profile.json >new.json
    run -0 --separate-stderr "$GPUBENCH" plot profile.json new.json -o both
    [[ $(visible_text both/profile-total-time.svg) == *fresh* ]]
}

@test "PNG and PDF come on request" {
    "$GPUBENCH" plot "$DATA/all" -o plots --filter workload=overheads --format png,pdf
    [ "$(head -c 4 plots/overheads-latency.png | tail -c 3)" = PNG ]
    [ "$(head -c 4 plots/overheads-latency.pdf)" = %PDF ]
}

@test "without gnuplot the scripts and data are written, with a note" {
    run -0 --separate-stderr env PATH=/nonexistent "$GPUBENCH" plot "$DATA/all" -o plots --filter workload=stream
    [[ ${stderr:?} == *"install gnuplot"* ]]
    gnuplot "$output"
    [ -s plots/stream-bandwidth-against-size.svg ]
}

@test "users' text is drawn as typed, runs nothing and steers no path" {
    "$GPUBENCH" plot "$DATA/awkward" -o plots
    for picture in text-bandwidth-against-size bars-time; do
        seen=$(visible_text "plots/$picture.svg")
        while IFS= read -r text; do [[ $seen == *"$text"* ]]; done < <(awkward_texts)
    done
    xmllint --noout plots/*.svg
    [ "$(ls)" = plots ]
    [ -z "$(find plots -mindepth 1 -regextype egrep ! -regex 'plots/[a-z0-9-]+\.(svg|gp|csv)')" ]
    [ "$(from_csv plots/bars-time.csv 'rows[5]["name"][:5]')" = "'=1+2" ]
}

@test "control characters and XML's non-characters leave pictures, JUnit and messages well formed" {
    jq '.cases = [.cases[0] | (.case, .params.op) = "a\u001b[2J\u0001\uffff]]>"]' "$DATA/awkward/result.json" >odd.json
    seen='a\x1b[2J\x01\uffff]]>'
    run -0 "$GPUBENCH" plot odd.json -o plots
    [[ $(visible_text "$output") == *"$seen"* ]]
    "$GPUBENCH" compare odd.json odd.json --format junit >junit.xml
    [ "$(xmllint --xpath 'string(//testcase/@name)' junit.xml)" = "$seen" ]
    run -2 "$GPUBENCH" plot odd.json -o plots --filter other
    [[ $output == *"such as $seen" ]]
}

@test "a picture that a full disk cuts is an error, and is neither listed, kept nor put in a report" {
    for format in svg png pdf; do
        mkdir -p "$format" && ln -s /dev/full "$format/overheads-latency.$format"
        run -1 --separate-stderr "$GPUBENCH" plot "$DATA/all" -o "$format" --filter workload=overheads --format "$format"
        [[ ${stderr:?} == *"latency.$format: gnuplot could not write all of it"* && $output != *".$format"* ]]
        [ ! -e "$format/overheads-latency.$format" ]
    done
    # With SIGXFSZ ignored, a write past 10 KiB fails as on a full disk. Only the SVG is that long.
    for command in "plot -o cut" "report -o cut.md" "report -o cut.html"; do
        # shellcheck disable=SC2086 # several words
        run -1 env --ignore-signal=XFSZ prlimit --fsize=10240 "$GPUBENCH" $command "$DATA/all" --filter workload=stream
        [[ $output == "gpubench: "*"against-size.svg: gnuplot could not write all of it"* ]]
    done
    [ -z "$(find . -name '*against-size.svg' -o -name 'cut.*')" ]
}

@test "bad usage names the cause and writes nothing" {
    run -2 "$GPUBENCH" plot "$DATA/all"
    [[ $output == *"-o DIR"* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --y gflop
    [[ $output == *'--y: unknown column "gflop"'*'"gflops"'* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --y dtype
    [[ $output == *"no case has a number"* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --x power_w
    [[ $output == *'--x: the column "power_w" is empty'* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --filter dtyp=bf16
    [[ $output == *'"dtype"'* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --filter dtype=bf16 --filter dtype=fp4
    [[ $output == *'"dtype=fp4" matches no case'* ]]
    run -2 "$GPUBENCH" plot "$DATA/nights" -o plots --filter dtype=fp4
    [[ $output == *'"dtype=fp4" matches no case'* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --filter workload=nccl
    [[ $output == *"nothing to plot"* ]]
    run -2 "$GPUBENCH" plot "$DATA/all" -o plots --format gif
    run -2 "$GPUBENCH" plot missing -o plots
    [ ! -e plots ]
}

@test "odd results and choices of columns always give a drawing or a refusal" {
    for result in "$DATA"/odd/*; do
        run -0 "$GPUBENCH" report "$result" "$DATA/odd/0" -o page.html
        for choice in "--x size --series dtype" "--x gflops --y counted_flops" "--x A --y B"; do
            # shellcheck disable=SC2086 # several words
            run "$GPUBENCH" plot "$result" -o plots $choice
            [[ $status == 0 || $status == 2 ]]
        done
    done
    xmllint --noout plots/*.svg
}

@test "a real run on the CPU is plotted" {
    echo '{"name": "small", "benchmarks": [{"workload": "gemm", "params": {"size": [16, 32, 64]}}]}' >suite.json
    "$GPUBENCH" run suite.json --device cpu --rounds 1 --counters none -o result
    run -0 "$GPUBENCH" plot result -o plots
    [ "$(from_csv "${output%.svg}.csv" '*["%.5g" % float(r["y"]) for r in rows]')" = \
        "$(from_csv result/result.csv '*["%.5g" % float(r["gflops"]) for r in rows]')" ]
}

@test "no plot holds a mark of size zero, which librsvg's viewers refuse to draw" {
    run -0 "$GPUBENCH" plot "$ROOT"/results/reference/{gemm-ladder,stream} -o plots
    run -1 grep -F 'scale(0.00)' plots/*.svg
}
