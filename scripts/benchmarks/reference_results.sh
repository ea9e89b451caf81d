#!/usr/bin/env bash
# Usage: scripts/benchmarks/reference_results.sh FOLDER
# Measures the results of results/reference into FOLDER, all but gpt2-contiguous. Needs gpubench on
# PATH, CUDA 12.1 and 13.0, and cuDNN 9.14 and 9.19.
set -euo pipefail

(($# == 1)) || { sed -n '2,/^[^#]/s/^# //p' "$0" && exit 2; }
inputs=$(dirname "$0")/reference folder=$1

for suite in gemm gemm-ladder gemm-llm memcpy overheads stream; do
    gpubench run "$suite" -o "$folder/$suite"
done
gpubench run "$inputs/sustained.json" -o "$folder/sustained"
gpubench explain "$inputs/rungs.json" -o "$folder/ladder-explained"
gpubench health --device 0 -o "$folder/health"
# Status 1 says that the second toolkit is slower somewhere, which is a result too.
gpubench run toolkits --toolkit 12.1 --toolkit 13.0 -o "$folder/cuda-12.1-vs-13.0" || (($? == 1))
gpubench run conv --toolkit 13.0,cudnn=9.14 --toolkit 13.0,cudnn=9.19 \
    -o "$folder/cudnn-9.14-vs-9.19" || (($? == 1))
