#!/usr/bin/env bash
# Install the dependencies and run all tests in parallel, including window tests. Arguments are passed to pytest.
source "$(dirname "$0")/scripts/setup.sh"
install_missing_packages xvfb xdotool openbox x11-utils x11-xkb-utils x11-xserver-utils
install_missing_packages fonts-lohit-deva fonts-ipafont-gothic fonts-tlwg-garuda-ttf
# Many tests start an interpreter, so compile the libraries and dbayes once.
uv sync --quiet --group test --compile-bytecode
uv run --group test python -m compileall -q analysis calibration conditions experiment
# The pytest workers already use every core, so nested BLAS threads, Mesa threads and processes only add overhead.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 LP_NUM_THREADS=0 LOKY_MAX_CPU_COUNT=1
# One worker more than cores, because window tests and fsync spend time waiting. Pass "-n 0" for a serial run.
exec uv run --group test pytest -n "$(($(getconf _NPROCESSORS_ONLN) + 1))" --maxprocesses 8 --dist worksteal "$@"
