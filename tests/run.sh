#!/usr/bin/env bash
# Runs the tests of one back end, and ends with "N passed, N failed". Usage: run.sh BUILD cpu|gpu
# The C programs are found by name and not through CTest, so a build folder can be moved to a GPU
# host. GMX names the GROMACS to compare with, and PLUMED_KERNEL another PLUMED than the build's.
set -uo pipefail
build=$(realpath "${1:?usage: run.sh BUILD cpu|gpu}") device=${2:?usage: run.sh BUILD cpu|gpu}
cd "$(dirname "$0")/.." || exit
scratch=$(mktemp -d)

clean_up() {
    [[ -d $scratch/mps ]] && echo quit | timeout 30 nvidia-cuda-mps-control
    rm -rf "$scratch"
}
trap clean_up EXIT

kernel=$build/plumed/lib/libplumedKernel.so
[[ -z ${PLUMED_KERNEL:-} && -f $kernel ]] && export PLUMED_KERNEL=$kernel

python=tests/python.sh
options=()
if [[ $device == gpu ]]; then
    # Ranks that share the card need MPS. This starts a private daemon, and changes no setting.
    if [[ -z ${CUDA_MPS_PIPE_DIRECTORY:-} ]] && command -v nvidia-cuda-mps-control >/dev/null; then
        export CUDA_MPS_PIPE_DIRECTORY=$scratch/mps CUDA_MPS_LOG_DIRECTORY=$scratch/mps
        mkdir "$scratch/mps" && nvidia-cuda-mps-control -d
    fi
fi
# Many tests mostly wait, so a few run at once.
"$python" -c 'import xdist' 2>/dev/null && options+=(-n "$(($(nproc) > 2 ? 3 : 2))")

"$python" -m pytest tests -q -p no:cacheprovider --build "$build" --device "$device" \
    --basetemp "$scratch/tests" "${options[@]}" "${@:3}"
