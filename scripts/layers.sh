#!/usr/bin/env bash
# Fails if an include points down the list of layers, or from one folder of a layer to another.
# Usage: layers.sh [CHECKOUT]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

grep -rnE '^ *# *include +"' src halo --include='*.[ch]' --include='*.cu' --include='*.cuh' |
    awk -F'"' '
    BEGIN {
        count = split("base model formats physics domain stages cpu,cuda run elastic report cli", layers, " ")
        for (n = 1; n <= count; n++) {
            split(layers[n], folders, ",")
            for (k in folders) layer[folders[k]] = n
        }
    }
    function refuse(why) { print $0 "\n    " why; failed = 1 }
    {
        split($1, path, "/")
        from = path[2]
        to = $2 ~ /\// ? substr($2, 1, index($2, "/") - 1) : ""
        if (path[1] == "halo") {
            if (to in layer || $2 ~ /\.\.\/\.\.\/src/) refuse("libhalo must build without the engine")
        } else if (!(from in layer) || !(to in layer)) {
            refuse("an include in src/ starts with a folder that scripts/layers.sh lists")
        } else if (from != to && layer[to] >= layer[from]) {
            refuse(from "/ may not know " to "/")
        } else if (to == "formats" && layer[from] > layer[to] && layer[from] < layer["run"]) {
            refuse("only run/ and the layers after it know both the formats and a back end")
        }
    }
    END { exit failed }'
