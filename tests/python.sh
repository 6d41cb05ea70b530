#!/usr/bin/env bash
# Runs the Python that has the tests' packages: the first on the path, or else the system's.
python=python3
"$python" -c 'import numpy, pytest' 2>/dev/null || python=/usr/bin/python3
exec "$python" "$@"
