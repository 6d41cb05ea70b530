#!/usr/bin/env bash
# Puts one ethanol in water, minimises it, and writes window00/md.tpr and so on in the present
# folder: one for each lambda state of window.mdp. It needs gmx and sundog on the PATH.
set -euo pipefail
example=$(dirname "$0")

cp "$example/topol.top" solvated.top
gmx editconf -f "$example/ethanol.gro" -bt dodecahedron -box 3.2 -o box.gro
gmx solvate -cp box.gro -cs spc216.gro -p solvated.top -o solvated.gro
gmx grompp -f "$example/minimise.mdp" -c solvated.gro -p solvated.top -o minimised.tpr
sundog mdrun -deffnm minimised

states=$(awk '$1 == "vdw-lambdas" { print NF - 2 }' "$example/window.mdp")
for ((state = 0; state < states; state++)); do
    window=$(printf 'window%02d' "$state")
    mkdir -p "$window"
    { cat "$example/window.mdp"; echo "init-lambda-state     = $state"; } >"$window/md.mdp"
    gmx grompp -f "$window/md.mdp" -c minimised.gro -p solvated.top -o "$window/md.tpr" -po "$window/mdout.mdp"
done
