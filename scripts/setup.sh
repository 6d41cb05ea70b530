#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for: build, test, slurm, lint, fuzz, arm, deb.
# Where it may not install, it prints the one command that would.
# `setup.sh plumed FOLDER` fetches the tests' PLUMED from conda-forge instead, since Debian has none.
set -euo pipefail

fetch_plumed() {
    [[ -n ${PLUMED_KERNEL:-} || -f $1/lib/libplumedKernel.so ]] && return
    local conda
    for conda in micromamba mamba conda; do
        command -v "$conda" >/dev/null || continue
        echo "Installing: PLUMED, in $1"
        "$conda" create -q -y -p "$1" --override-channels -c conda-forge 'plumed=2.9.2=nompi*' \
            >/dev/null && return
    done
    echo "The tests of PLUMED will be skipped. They need PLUMED_KERNEL, or micromamba to fetch it." >&2
}
if [[ ${1:-} == plumed ]]; then
    fetch_plumed "$(realpath -m "${2:?usage: $0 plumed FOLDER}")"
    exit
fi

wanted=()
for purpose in "$@"; do
    case $purpose in
    build)
        wanted+=(gcc g++ make cmake libopenmpi-dev openmpi-bin libfftw3-dev libjansson-dev
            librandom123-dev libxxhash-dev libmd-dev libhwloc-dev)
        wanted+=(pkg-config) # for programs that link libhalo, as its example does
        ;;
    test)
        wanted+=(libcmocka-dev python3-pytest python3-pytest-xdist python3-numpy python3-mdanalysis gromacs spin gfortran
            iproute2 chromium fonts-dejavu-core groff-base dpkg-dev file locales)
        ;;
    slurm) wanted+=(slurmctld slurmd slurm-client munge mpich libmpich-dev clang libomp-dev) ;;
    lint) wanted+=(git clang-format clang-tidy libomp-dev shellcheck python3-venv) ;;
    fuzz) wanted+=(clang libclang-rt-dev libomp-dev llvm) ;;
    arm) wanted+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user) ;;
    deb) wanted+=(dpkg-dev file) ;;
    *)
        echo "usage: $0 build|test|slurm|lint|fuzz|arm|deb..." >&2
        exit 2
        ;;
    esac
done

if command -v nvidia-smi >/dev/null && ! command -v nvcc >/dev/null && [[ ! -x /usr/local/cuda/bin/nvcc ]]; then
    echo "This machine has an NVIDIA driver but no nvcc. To use the GPU, install NVIDIA's" >&2
    echo "CUDA toolkit, version 12.4 or later, and build again." >&2
fi

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Provide the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
        missing+=("$package")
    fi
done
((${#missing[@]})) || exit 0

install="apt-get update -qq && apt-get install -y -qq --no-install-recommends ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive sh -c "$install")
if ((EUID != 0)); then
    as_root=(sudo "${as_root[@]}")
    # sudo may ask for a password only where someone can type it.
    [[ -t 0 ]] || as_root=(sudo -n "${as_root[@]:1}")
fi
echo "Installing: ${missing[*]}"
if ! command -v "${as_root[0]}" >/dev/null || ! "${as_root[@]}" >/dev/null; then
    printf '\nThese packages are missing, and could not be installed. Run:\n\n' >&2
    printf "    sudo sh -c '%s'\n\n" "$install" >&2
    exit 1
fi
