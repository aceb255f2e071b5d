"""The one way that work is spread: threads on this machine, or the workers of a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from pysepsis.errors import InputError, check_range

# Takes a label and the number of tasks; gives a context whose value is called after each task.
type Progress = Callable[[str, int | None], AbstractContextManager[Callable[[], None]]]

_CONNECT_SECONDS = 10
_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)
# Set inside a task. Work that the task starts runs in place, and ends once the event is set.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
progress: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Say where the tasks below run. What is None stays as the caller set it: by default, every core."""
    if jobs is not None:
        check_range("jobs", jobs, 1, 1024)
    with (
        _connect(scheduler) if scheduler else nullcontext(_client.get()) as client,
        _setting(_client, client),
        _setting(_jobs, jobs or _jobs.get()),
    ):
        yield


def thread_count() -> int:
    """How many threads the caller may keep busy, for a library that brings its own."""
    if _abandoned.get() is not None:
        return 1
    if (jobs := _jobs.get()) is not None:
        return jobs
    from joblib import cpu_count

    return cpu_count()


def map_tasks[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], *, label: str = ""
) -> list[Output]:
    """`function` of each item, in order. A task must bring its own seed and change nothing shared."""
    return list(stream_tasks(function, items, label=label))


def stream_tasks[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], *, label: str = "", total: int | None = None
) -> Iterator[Output]:
    """As `map_tasks`, holding only a few items and outputs at a time."""
    if (abandoned := _abandoned.get()) is not None:
        for item in items:
            if abandoned.is_set():
                raise CancelledError
            yield function(item)
        return
    display = progress.get() if label else None
    total = len(items) if isinstance(items, Sized) else total
    with (
        display(label, total) if display else nullcontext(lambda: None) as advance,
        (_on_threads if _client.get() is None else _on_cluster)(function) as (submit, ahead),
    ):
        futures = map(submit, items)
        pending = deque(islice(futures, ahead))
        while pending:
            output = pending.popleft().result()
            pending.extend(islice(futures, 1))
            advance()
            yield output


@contextmanager
def _on_threads(function: Callable[[Any], Any]) -> Iterator[tuple[Callable[[Any], Any], int]]:
    count, abandoned = thread_count(), threading.Event()
    pool = ThreadPoolExecutor(count, initializer=_abandoned.set, initargs=(abandoned,))
    try:
        # BLAS adds in another order on more threads, which would make the numbers depend on `jobs`.
        with threadpool_limits(1):
            yield (lambda item: pool.submit(function, item)), 4 * count
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _on_cluster(function: Callable[[Any], Any]) -> Iterator[tuple[Callable[[Any], Any], int]]:
    from cloudpickle import dumps, loads

    client = _client.get()
    # As a task of its own the function, with its data, travels once, and outlives any one worker.
    shared = client.submit(loads, dumps(function), pure=False)
    ahead = max(64, 4 * sum(client.nthreads().values()))
    yield (lambda item: client.submit(_run_remote, shared, dumps(item), pure=False)), ahead


def _run_remote(function: Callable[[Any], Any], item: bytes) -> Any:
    from cloudpickle import loads

    threadpool_limits(1)
    with _setting(_abandoned, threading.Event()):
        return function(loads(item))


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("`scheduler` needs Dask. Install it: pip install distributed") from error
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check `scheduler`.") from error


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
