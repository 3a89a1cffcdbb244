"""Run independent jobs in worker processes, and report progress."""

import signal
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, Self, TypeVar

from dbayes.conditions.errors import UserError

T = TypeVar("T")
# Wraps an iterable to report progress: (items, description, item count) -> the same items.
ProgressCallback = Callable[[Iterable[Any], str, int], Iterable[Any]]
# Each worker holds its own copy of the libraries, about 170 MB.
MAX_DEFAULT_WORKER_COUNT = 4


def skip_progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


def validate_n_jobs(n_jobs: int | None, name: str = "n_jobs") -> int | None:
    """Return `n_jobs`, or raise a UserError that calls the parameter `name`."""
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0 or n_jobs < -1):
        raise UserError(f"{name} must be a positive integer, or -1 for all cores; got {n_jobs!r}.")
    return n_jobs


class JobRunner:
    """Context manager for the parallel work of one command or API call.

    `n_jobs` is the number of worker processes: 1 runs everything in this process, -1 uses every core, and None chooses
    by the number of jobs. Workers are shut down on exit, so that none keeps a module that the user later reloads.
    """

    def __init__(self, n_jobs: int | None = None, track: ProgressCallback = skip_progress) -> None:
        self.n_jobs = validate_n_jobs(n_jobs)
        self.track = track
        self._has_workers = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._has_workers:
            from joblib.externals.loky import get_reusable_executor

            get_reusable_executor(reuse=True).shutdown(kill_workers=True)
            self._has_workers = False

    def run_jobs(
        self, jobs: Iterable[Callable[[], T]], description: str, job_count: int, min_jobs_per_worker: int = 1
    ) -> list[T]:
        """Return each job's result, in order. `jobs` is consumed lazily.

        Starting a worker takes about a second, so the default `n_jobs` starts one per `min_jobs_per_worker` jobs.
        """
        worker_count = self._count_workers(job_count, min_jobs_per_worker)
        if worker_count < 2:
            return [job() for job in self.track(jobs, description, job_count)]
        from joblib import Parallel, delayed, parallel_config

        self._has_workers = True
        with parallel_config("loky", inner_max_num_threads=1, initializer=_ignore_interrupts, max_nbytes=None):
            results = Parallel(worker_count, return_as="generator")(delayed(job)() for job in jobs)
            return list(self.track(results, description, job_count))

    def _count_workers(self, job_count: int, min_jobs_per_worker: int) -> int:
        max_count = job_count // min_jobs_per_worker if self.n_jobs is None else job_count
        if max_count < 2 or self.n_jobs == 1:
            return 1
        from joblib import cpu_count  # imported late: `status` on a small study does not need it

        if self.n_jobs is None:
            return min(max_count, cpu_count(), MAX_DEFAULT_WORKER_COUNT)
        return min(max_count, cpu_count() if self.n_jobs == -1 else self.n_jobs)


def _ignore_interrupts() -> None:
    """Leave Ctrl-C to the parent process, which kills the workers; otherwise each prints a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
