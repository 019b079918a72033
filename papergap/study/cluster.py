"""Where runs execute: a local Dask cluster, an existing one, or this process. Tables travel with their runs."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch

from papergap.allocator import keep_freed_memory
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.provenance import gpu_name, machine
from papergap.study.arm import Arm
from papergap.study.fingerprint import Fingerprint, fingerprint_of, same_behaviour
from papergap.study.running import Outcome, run_once
from papergap.training.job import require_device

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 20
SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a busy machine may starve a worker of low priority
    "distributed.admin.large-graph-warning-threshold": "4GB",
    "distributed.admin.tick.interval": "500ms",
}
_one_run = threading.Lock()


class Workers(NamedTuple):
    submit: Callable[..., Any]  # the arguments of `work` but the device -> a future
    size: Callable[[], int]  # of the runs that can go on at once


def work(arm: Arm, seed: int, table: Table, expected: Fingerprint, device: str = "cpu") -> Outcome:
    with _one_run:  # the threads of one worker would share torch's generator
        torch.set_num_threads(1)
        keep_freed_memory()
        if not same_behaviour(fingerprint_of(arm.text), expected):
            raise InputError("a worker's model behaves differently from the client's; install one papergap on both")
        if device != "cpu":  # a GPU's sums otherwise run in any order, and a rerun would differ
            torch.use_deterministic_algorithms(True)
        outcome, facts = run_once(arm, seed, table, device), machine()
        place = facts["processor"] if device == "cpu" else gpu_name(device)
        return outcome | {"machine": f"{place}; torch {facts['torch']}"}


def _here(*arguments: Any) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    try:
        future.set_result(work(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future


def require_dask(count: int | None, scheduler: str | None) -> None:
    if scheduler and count is not None:
        raise InputError("--workers sizes the local cluster, so it does not go with --scheduler")
    if count != 0 and not find_spec("distributed"):
        raise InputError(
            "Dask is not installed: run `pip install '.[study]'` in papergap's folder, or pass --workers 0"
        )


@contextlib.contextmanager
def workers(count: int | None, scheduler: str | None, device: str = "cpu") -> Iterator[Workers]:
    """`count` local workers, one a core if None, or this process alone if 0. All train on `device`."""
    require_dask(count, scheduler)
    if not scheduler:
        require_device(device)
    if count == 0:
        yield Workers(lambda *arguments: _here(*arguments, device), lambda: 1)
        return

    import dask
    from distributed import Client, LocalCluster

    with dask.config.set(SETTINGS), contextlib.ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=expected_workers(count, None),
                threads_per_worker=1,
                memory_limit=None,  # a run that cannot fit is refused before it starts
                host=LOOPBACK,
                # Dask serves its health pages even without a dashboard, and by default on every interface.
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
                worker_dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS if scheduler else 600))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler!r}: {str(error).splitlines()[0]}") from None
        yield Workers(
            lambda *arguments: client.submit(work, *arguments, device, pure=False), lambda: len(client.nthreads())
        )


def expected_workers(count: int | None, scheduler: str | None) -> int:
    """How many runs will go on at once, without starting a local cluster."""
    if scheduler:
        with workers(None, scheduler) as found:
            return max(1, found.size())
    if count is not None:
        return max(1, count)
    from dask.system import CPU_COUNT

    return CPU_COUNT
