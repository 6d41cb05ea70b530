#!/bin/bash
# A run of NAME.tpr on a fixed allocation. Submit it with: sbatch mdrun.sbatch NAME
# Submit it again to go on from the checkpoint.
#
# Add your account, partition and GPUs, and ask for one task per GPU. For four GPUs on each node:
# --ntasks-per-node=4 --gpus-per-node=4 --gpu-bind=none
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=60

# --mpi must suit the MPI that Sundog was built with; srun --mpi=list shows the choices.
srun --mpi=pmix sundog mdrun -deffnm "${1:-topol}" -cpi -maxh 0.95
