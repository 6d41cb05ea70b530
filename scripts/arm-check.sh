#!/usr/bin/env bash
# Cross-compiles the CPU back end for 64-bit Arm, and runs its unit tests and the example under QEMU.
# Usage: arm-check.sh BUILD_FOLDER. Debian's Arm libraries are unpacked there, not installed.
set -euo pipefail
build=$(realpath -m "${1:?usage: arm-check.sh BUILD_FOLDER}")
cd "$(dirname "$0")/.."
root=$build/sysroot libraries=$build/sysroot/usr/lib/aarch64-linux-gnu

unpack_libraries() {
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$build/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$build/cache"
        -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)")
    mkdir -p "$build"/{lists/partial,cache/archives/partial}
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends libopenmpi3 libhwloc-dev \
        libfftw3-dev libjansson-dev libmd-dev libcmocka-dev libxxhash-dev librandom123-dev >/dev/null
    # Its dependencies are compilers.
    (cd "$build/cache/archives" && "${apt[@]}" download libopenmpi-dev)
    for package in "$build"/cache/archives/*.deb; do
        dpkg -x "$package" "$root"
    done
    touch "$root/complete"
}
[[ -e $root/complete ]] || unpack_libraries

cmake -S . -B "$build" --log-level=WARNING -DWITH_CUDA=OFF -DSUNDOG_TESTS=ON -DWARNINGS_AS_ERRORS=ON \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSROOT="$root" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root" \
    -DMPI_SKIP_COMPILER_WRAPPER=ON -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
    -DMPI_C_HEADER_DIR="$libraries/openmpi/include" \
    -DMPI_C_LIB_NAMES=mpi -DMPI_mpi_LIBRARY="$libraries/libmpi.so.40"
mapfile -t units < <(basename -s .c tests/unit/test_*.c)
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target sundog "${units[@]}" >/dev/null
ctest --test-dir "$build" --parallel "${JOBS:-$(nproc)}" -R '^test_' --no-tests=error --output-on-failure
GMX_MAXBACKUP=-1 qemu-aarch64 -L "$root" "$build/sundog" mdrun -s examples/ethanol-water/topol.tpr \
    -nsteps 10 -deffnm "$build/example"
