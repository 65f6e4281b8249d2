"""Running many independent jobs: on threads, on processes or on a Dask cluster, with the same results."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Protocol, TypeVar

from cogmaps.errors import InputError
from cogmaps.fitting.checkpoint import Checkpoint, package_digest
from cogmaps.progress import log, progress

Job = TypeVar("Job")
Result = TypeVar("Result")
_BATCH_SECONDS, _MAX_BATCH = 0.25, 16
_WORTH_PROCESSES = 8.0  # seconds of work left; starting them takes a few


@dataclass(frozen=True)
class Workers:
    """Where jobs run.

    Attributes:
        count: Local cores; all that this process may use by default.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`.
    """

    count: int | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.count is not None and not (isinstance(self.count, Integral) and self.count >= 1):
            raise InputError(f"--workers takes a whole number from 1, not {self.count!r}.")

    @property
    def cores(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.count or allowed or 1


class Queue(Protocol):
    """Where batches of jobs wait for a worker."""

    def count_slots(self) -> int:
        """How many batches can run at once."""

    def wants_more(self, n_queued: int, batch_seconds: float) -> bool:
        """Whether to queue more than keeps every slot busy. `batch_seconds` is 0 until a batch is done."""

    def submit(self, batch: Callable[[], Any]) -> Future[Any]: ...


@dataclass(frozen=True)
class _LocalQueue:
    executor: Executor
    cores: int

    def count_slots(self) -> int:
        return self.cores

    def wants_more(self, n_queued: int, batch_seconds: float) -> bool:
        return False

    def submit(self, batch: Callable[[], Any]) -> Future[Any]:
        return self.executor.submit(batch)


def _unchanged(job: Job) -> Job:
    return job


def _batch_size(seconds: float, most: float) -> int:
    """For jobs that each take so long; 0 if that is not yet known."""
    return max(int(min(_BATCH_SECONDS / seconds if seconds else 1, _MAX_BATCH, most)), 1)


def run_jobs(
    work: Callable[[Any], Result],
    make_job: Callable[[int], Job],
    count: int,
    *,
    label: str,
    workers: Workers,
    prepare: Callable[[Job], Any] = _unchanged,
    releases_gil: bool = True,
    checkpoint: Checkpoint | None = None,
) -> list[Result]:
    """`[work(prepare(make_job(index))) for index in range(count)]`, in parallel.

    Jobs are made here, as the workers need them, and `make_job` never travels to another process. Short jobs
    take each step together, since Python is much quicker while its code stays in the processor's cache.

    Args:
        releases_gil: Whether the work is compiled, so that threads can share it.
        checkpoint: Results are saved there as they come, and saved ones are not worked out again.
    """
    results: dict[int, Any] = checkpoint.load() if checkpoint else {}
    if results:
        log.info("%s: resuming, with %d of %d done.", label, len(results), count)
    waiting = [index for index in reversed(range(count)) if index not in results]
    with ExitStack() as stack:
        advance = stack.enter_context(progress(label, count))
        advance(len(results))
        if checkpoint:
            stack.callback(checkpoint.flush_if_long)

        def finish(indices: Sequence[int], batch: Sequence[Result]) -> None:
            done = dict(zip(indices, batch, strict=True))
            results.update(done)
            advance(len(done))
            if checkpoint:
                checkpoint.add(done)

        def work_here(size: int = 1) -> float:
            indices, started = [waiting.pop() for _ in range(size)], time.perf_counter()
            jobs = list(map(make_job, indices))
            for index, prepared in zip(indices, list(map(prepare, jobs)), strict=True):
                finish([index], [work(prepared)])
            return (time.perf_counter() - started) / size

        seconds, digest = 0.0, None
        queue: Queue | None = None
        if workers.scheduler is not None and waiting:
            from cogmaps.fitting.cluster import cluster_queue

            queue = stack.enter_context(cluster_queue(workers.scheduler))
            digest = package_digest()
        elif workers.cores > 1 and len(waiting) > 2:
            work_here()  # compiles what is needed once, rather than in every worker
            if not releases_gil:
                seconds = work_here()
            if releases_gil or seconds * len(waiting) > _WORTH_PROCESSES:
                executor = stack.enter_context(_local_executor(workers.cores, releases_gil))
                queue = _LocalQueue(executor, workers.cores)
        if queue is None:
            while waiting:
                seconds = work_here(_batch_size(seconds, len(waiting)))
            return [results[index] for index in range(count)]

        running: dict[Future[Any], list[int]] = {}
        while waiting or running:
            slots = queue.count_slots()
            while waiting:
                size = _batch_size(seconds, len(waiting) / (3 * slots))
                if len(running) >= 3 * slots and not queue.wants_more(len(running), size * seconds):
                    break
                indices = [waiting.pop() for _ in range(size)]
                jobs = list(map(make_job, indices))
                running[queue.submit(partial(_work_on, prepare, work, jobs, digest))] = indices
            for future in wait(running, timeout=2, return_when=FIRST_COMPLETED).done:
                batch, seconds = future.result()
                finish(running.pop(future), batch)
    return [results[index] for index in range(count)]


def _work_on(
    prepare: Callable[[Job], Any], work: Callable[[Any], Result], jobs: list[Job], digest: str | None
) -> tuple[list[Result], float]:
    if digest not in (None, digest and package_digest()):
        raise InputError("A worker has another version of cogmaps; install the same one everywhere.")
    started = time.perf_counter()
    prepared = list(map(prepare, jobs))
    return list(map(work, prepared)), (time.perf_counter() - started) / len(jobs)


@contextmanager
def _local_executor(count: int, releases_gil: bool) -> Iterator[Executor]:
    if releases_gil:
        threads = ThreadPoolExecutor(count)
        try:
            yield threads
        finally:
            threads.shutdown(cancel_futures=True)
        return
    # loky sends classes from notebooks and model files by value, and needs no `__main__` guard or fork.
    from loky import ProcessPoolExecutor

    processes = ProcessPoolExecutor(count, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    try:
        yield processes
    except BrokenExecutor as error:
        raise InputError(
            "A worker process died, perhaps out of memory; try again with --workers 1."
        ) from error
    finally:
        processes.shutdown(kill_workers=True)
