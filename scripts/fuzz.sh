#!/usr/bin/env bash
# Builds the libFuzzer programs under AddressSanitizer and UBSan, and runs them one after another.
# Usage: fuzz.sh BUILD_FOLDER SECONDS_EACH [tpr|xtc|trr|gro|pdb|g96|cpt|edr|xvg|ndx|log|ledger]...
# The corpus, the logs and any input that fails stay in BUILD_FOLDER/fuzz.
set -euo pipefail
usage='usage: fuzz.sh BUILD_FOLDER SECONDS_EACH [tpr|xtc|trr|gro|pdb|g96|cpt|edr|xvg|ndx|log|ledger]...'
build=$(realpath -m "${1:?$usage}") seconds=${2:?$usage} formats=("${@:3}")
((${#formats[@]})) || formats=(tpr xtc trr gro pdb g96 cpt edr xvg ndx log ledger)
cd "$(dirname "$0")/.."

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_C_COMPILER=clang -DWITH_CUDA=OFF \
    -DSUNDOG_TESTS=ON -DSUNDOG_SANITIZE=ON -DSUNDOG_FUZZ=ON
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target sundog "${formats[@]/#/fuzz_}"

work=$build/fuzz
python=python3
"$python" -c 'import numpy' 2>/dev/null || python=/usr/bin/python3
(cd tests && "$python" -m fuzz.seeds "$work/seeds" "$build/sundog")

for format in "${formats[@]}"; do
    log=$work/$format.log
    mkdir -p "$work/corpus/$format"
    if ! "$build/tests/fuzz/fuzz_$format" -max_total_time="$seconds" -timeout=10 \
        -malloc_limit_mb=64 -artifact_prefix="$work/$format-" \
        "$work/corpus/$format" "$work/seeds/$format" 2>"$log"; then
        tail -n 60 "$log"
        exit 1
    fi
    echo "$format: $(grep -a DONE "$log")"
done
