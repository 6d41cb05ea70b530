#!/usr/bin/env bash
# Runs every linter, and fails if any does. Usage: lint.sh BUILD_FOLDER
# shellcheck disable=SC2317 # functions are called through check
set -uo pipefail
build=$(realpath "${1:?usage: lint.sh BUILD_FOLDER}")
cd "$(dirname "$0")/.." || exit

tools=$build/linters
if [[ ! -x $tools/bin/mypy ]]; then
    python3 -m venv "$tools" && "$tools/bin/pip" install -q ruff==0.8.4 mypy==1.14.0 || exit
fi

failed=0
check() { # check NAME COMMAND...
    echo "== $1"
    "${@:2}" || { echo "$1 failed" && failed=1; }
}
on_files() { # on_files PATTERN COMMAND...
    git ls-files --cached --others --exclude-standard | grep -E "$1" | xargs -d '\n' "${@:2}"
}
tidy() {
    # A file that this build leaves out, such as a stand-in for CUDA, borrows a neighbour's flags.
    local files='\.c$' skipped='^$'
    grep -q 'cuda/backend.c' "$build/compile_commands.json" ||
        files='^(src|bench/elastic|examples|tests/(unit|fuzz|library))/.*\.c$' skipped='/cuda[/_]'
    on_files "$files" printf '%s\n' | grep -vE "$skipped" |
        xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" 2>&1 |
        { grep -v 'warnings\? generated\.$' || true; }
}

check clang-format on_files '\.(c|h|cu|cuh)$' clang-format --dry-run -Werror
check clang-tidy tidy
check includes scripts/layers.sh
check shellcheck on_files '\.(sh|bash)$|^\.ci/run$' shellcheck
check ruff "$tools/bin/ruff" check --quiet
check 'ruff format' "$tools/bin/ruff" format --check --quiet
check mypy on_files '^(bench|scripts)/.*\.py$' "$tools/bin/mypy" --strict --cache-dir "$build/mypy"
exit "$failed"
