#!/usr/bin/env bash
# Install the dependencies and run the mouse pilot, or the demo if there is no display (exit code 3).
source "$(dirname "$0")/scripts/setup.sh"
exit_code=0
uv run dbayes pilot "$@" || exit_code=$?
if [ "$exit_code" = 3 ]; then
    echo "Running 'dbayes demo' instead."
    exec uv run dbayes demo
fi
exit "$exit_code"
