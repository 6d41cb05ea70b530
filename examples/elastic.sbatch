#!/bin/bash
# An elastic run of NAME.tpr. Submit it with: sbatch elastic.sbatch NAME
# Add your account, partition and GPUs below; the jobs that Sundog submits copy them.
#
# Ask for as many nodes as -min, and for one task per GPU.
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#
# Before this limit, a successor job takes over.
#SBATCH --time=60
#
# The job survives the loss of any node but its first. Then Slurm starts it again, and -cpi resumes.
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append

exec sundog elastic -min "$SLURM_JOB_NUM_NODES" -max 8 -- -deffnm "${1:-topol}" -cpi
