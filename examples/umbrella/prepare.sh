#!/usr/bin/env bash
# Puts two ions in water, minimises them, and writes a window such as at0.25/md.tpr in the present
# folder for each distance. It needs gmx and sundog on the PATH.
set -euo pipefail
example=$(dirname "$0")
distances=(0.25 0.29 0.33 0.36 0.39 0.43 0.47 0.51 0.55 0.59 0.63 0.67 0.71 0.75)

cp "$example/topol.top" solvated.top
gmx editconf -f "$example/ions.gro" -bt dodecahedron -box 2.4 -o box.gro
gmx solvate -cp box.gro -cs spc216.gro -p solvated.top -o solvated.gro
gmx grompp -f "$example/minimise.mdp" -c solvated.gro -p solvated.top -o minimised.tpr
sundog mdrun -deffnm minimised
gmx select -s minimised.tpr -on index.ndx -select '"System" all; "NA" resname NA; "CL" resname CL'

for distance in "${distances[@]}"; do
    window=at$distance
    mkdir -p "$window"
    { cat "$example/window.mdp"; echo "pull-coord1-init     = $distance"; } >"$window/md.mdp"
    gmx grompp -f "$window/md.mdp" -c minimised.gro -p solvated.top -n index.ndx \
        -o "$window/md.tpr" -po "$window/mdout.mdp"
done
