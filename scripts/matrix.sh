#!/usr/bin/env bash
# Builds everything with warnings as errors, by each compiler, with each MPI, and with and without
# CUDA and NVSHMEM. Each build then runs the example on two ranks. Usage: matrix.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath -m "${1:?usage: matrix.sh BUILD_FOLDER}")
cd "$(dirname "$0")/.."

for compiler in gcc clang; do
    for mpi in openmpi mpich; do
        for gpu in OFF,OFF ON,OFF ON,ON; do
            folder=$build/$compiler-$mpi-${gpu%,*}
            echo "== $compiler, $mpi, CUDA ${gpu%,*}, NVSHMEM ${gpu#*,}"
            cmake -S . -B "$folder" --log-level=WARNING -DSUNDOG_TESTS=ON -DWARNINGS_AS_ERRORS=ON \
                -DCMAKE_C_COMPILER=$compiler -DCMAKE_CUDA_ARCHITECTURES=90 -DMPI_C_COMPILER=mpicc.$mpi \
                -DMPIEXEC_EXECUTABLE="$(command -v mpiexec.$mpi)" -DWITH_CUDA="${gpu%,*}" \
                -DWITH_NVSHMEM="${gpu#*,}" --no-warn-unused-cli >/dev/null
            cmake --build "$folder" --parallel "${JOBS:-$(nproc)}" >/dev/null
            GMX_MAXBACKUP=-1 "$folder/sundog" mdrun -s examples/ethanol-water/topol.tpr -nb cpu \
                -ntmpi 2 -nsteps 20 -quiet -deffnm "$folder/example" 2>&1 | grep Performance
        done
    done
done
