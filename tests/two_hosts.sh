#!/usr/bin/env bash
# Runs an MPI program on two hosts that are made of namespaces, with Open MPI 4.
# Usage: two_hosts.sh [-interleave] N1 N2 COMMAND...
# N1 ranks run on host1 and then N2 on host2, or by turns with -interleave. The script becomes
# mpiexec, so signals, streams and the exit status are mpiexec's. The status is 77 if the hosts
# cannot be made here.
#
# Each host has its own name, /dev/shm and network, with a veth pair between them and no route out.
# Files, devices, process numbers and the environment stay the caller's, as CUDA needs. So does
# /dev/shm under MPS, whose clients meet their server there.
set -euo pipefail
subnet=10.213.1
# An ordinary user's PATH may lack ip.
ip=$(PATH=$PATH:/usr/sbin:/sbin command -v ip) || ip=ip

usage() {
    echo "usage: two_hosts.sh [-interleave] N1 N2 COMMAND..., with 1 to 999 ranks on each" >&2
    exit 2
}

skip() {
    echo "two_hosts.sh: $1" >&2
    exit 77
}

under_mps() { [[ -e ${CUDA_MPS_PIPE_DIRECTORY:-/tmp/nvidia-mps}/control ]]; }

become_host() { # become_host NUMBER
    hostname "host$1"
    under_mps || mount -t tmpfs tmpfs /dev/shm
    # The real machine's cards do not join these hosts.
    [[ ! -d /sys/class/infiniband ]] || mount -t tmpfs tmpfs /sys/class/infiniband
    "$ip" link set lo up
    "$ip" address add "$subnet.$1/24" dev "veth$1"
    "$ip" link set "veth$1" up
}

# Ends every process on the two hosts, which are those in their network namespaces.
sweep() {
    local process found=1 tries=50
    while ((found && tries--)); do
        found=0
        for process in /proc/[0-9]*; do
            if [[ $process != /proc/$$ ]] &&
                [[ $process/ns/net -ef /proc/$$/ns/net || $process/ns/net -ef /dev/fd/3 ]]; then
                kill -KILL "${process#/proc/}" 2>/dev/null && found=1
            fi
        done
    done
    rm -rf "$scratch"
}

# Holds the second host's namespaces, and cleans up when its parent ends, even by SIGKILL.
# Descriptor 3 is the first host's network namespace.
keep_second_host() { # keep_second_host PARENT
    scratch=$(mktemp -d /tmp/two_hosts.XXXXXX)
    trap sweep EXIT
    trap 'trap "" TERM; exit' TERM # it comes once for each of the parent's threads
    [[ $PPID == "$1" ]]
    "$ip" link add name veth2 type veth peer name veth1 netns "$1"
    become_host 2
    echo "$$ $scratch"
    # The shell would report that its sleep was killed. Whoever reads the stream still waits for it.
    exec 4>&2 2>/dev/null
    sleep infinity &
    wait
}

place_ranks() { # place_ranks INTERLEAVE N1 N2
    local first=$2 second=$3
    while ((first + second > 0)); do
        if ((first > 0)); then echo host1 && first=$((first - 1)); fi
        if ((second > 0 && ($1 || first == 0))); then echo host2 && second=$((second - 1)); fi
    done
}

launch_from_first_host() { # launch_from_first_host INTERLEAVE N1 N2 COMMAND...
    local keeper scratch
    read -r keeper scratch < <(exec setsid unshare --net --uts --mount \
        setpriv --pdeathsig TERM "$BASH" "$0" --second-host $$ 3</proc/$$/ns/net </dev/null)
    become_host 1
    printf '%s\n' "127.0.0.1 localhost" "$subnet.1 host1" "$subnet.2 host2" >"$scratch/hosts"
    mount --bind "$scratch/hosts" /etc/hosts
    nsenter -t "$keeper" --mount mount --bind "$scratch/hosts" /etc/hosts
    place_ranks "$1" "$2" "$3" >"$scratch/ranks"
    # Like ssh, it gets a host and the words of a shell command. It passes the environment on.
    echo "shift; exec nsenter -t $keeper --net --uts --mount --wd sh -c \"\$*\"" >"$scratch/agent"

    export OMPI_MCA_plm=rsh OMPI_MCA_plm_rsh_agent="sh $scratch/agent"
    export OMPI_MCA_plm_rsh_pass_environ_mca_params=0 OMPI_MCA_ras=^slurm
    export OMPI_MCA_orte_tmpdir_base=$scratch OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}
    export OMPI_MCA_mpi_yield_when_idle=${OMPI_MCA_mpi_yield_when_idle:-1}
    if under_mps; then
        export OMPI_MCA_{btl_vader,osc_sm,osc_rdma}_backing_directory="$scratch"
    fi
    exec mpiexec --allow-run-as-root --oversubscribe --bind-to none --mca rmaps seq \
        --hostfile "$scratch/ranks" -n $(($2 + $3)) "${@:4}"
}

main() {
    local interleave=0 tool unshare=(unshare --net --uts --mount)
    if [[ ${1:-} == -interleave ]]; then interleave=1 && shift; fi
    [[ $# -ge 3 && $1 =~ ^[1-9][0-9]{0,2}$ && $2 =~ ^[1-9][0-9]{0,2}$ ]] || usage
    for tool in "$ip" unshare nsenter setpriv setsid mount hostname mpiexec; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
    [[ $(mpiexec --version 2>&1) =~ Open(RTE|\ MPI)\)\ 4 ]] || skip "mpiexec is not Open MPI 4's"
    ((EUID == 0)) || unshare+=(--map-root-user)
    "${unshare[@]}" "$BASH" "$0" --trial 2>/dev/null ||
        skip "namespaces with a veth pair cannot be made here"
    exec "${unshare[@]}" "$BASH" "$0" --first-host "$interleave" "$@"
}

# A step that changes a host refuses to run on one that has a network, as the real machine has.
if [[ ${1:-} =~ ^--(trial|first-host|second-host)$ && -n $("$ip" -o link show up) ]]; then usage; fi
case ${1:-} in
--trial)
    "$ip" link add name veth1 type veth peer name veth2
    become_host 1
    ;;
--first-host) launch_from_first_host "${@:2}" ;;
--second-host) keep_second_host "$2" ;;
*) main "$@" ;;
esac
