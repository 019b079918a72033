"""Real schedulers and workers, all started here and on loopback."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from papergap.errors import InputError
from papergap.study import cluster
from papergap.study.arm import Arm, Data
from papergap.study.runner import Study
from papergap.study.store import Store

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE = 600  # seconds, only so that a broken test ends


@contextlib.contextmanager
def process(module, *arguments, cwd):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as started:
        try:
            yield started
        finally:
            started.kill()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_worker_killed_in_the_middle_of_a_run_leaves_the_table_of_a_serial_study(fresh, serial, table_in, tmp_path):
    from dask import annotate
    from distributed import get_client

    study, found = Study(fresh), tmp_path / "scheduler.json"
    study.table(study.plan.data)
    (fresh / "series.csv").unlink()  # so no worker can read it
    with contextlib.ExitStack() as stack:
        arguments = [*LOCAL, "--scheduler-file", found]
        stack.enter_context(process("distributed.cli.dask_scheduler", *arguments, "--port", 0, cwd=tmp_path))
        worker = ["distributed.cli.dask_worker", *arguments, "--no-nanny", "--nthreads", 1, "--name"]
        victim, _ = (stack.enter_context(process(*worker, name, cwd=tmp_path)) for name in ("victim", "survivor"))
        wait_for(lambda: found.exists() and found.read_text().endswith("}"))
        workers = stack.enter_context(cluster.workers(None, json.loads(found.read_text())["address"]))
        wait_for(lambda: workers.size() == 2)
        client, lost = get_client(), []
        address = next(at for at, each in client.scheduler_info()["workers"].items() if each["name"] == "victim")

        def submit(*arguments):
            if len(study.store.rows) < 12 or lost:
                return workers.submit(*arguments)
            victim.send_signal(signal.SIGSTOP)  # whatever it is given now, it cannot finish
            with annotate(workers=[address], allow_other_workers=True):
                future = workers.submit(*arguments)
            wait_for(lambda: future.key in client.processing()[address])
            lost.append(future.key)
            victim.kill()
            return future

        study.run(workers._replace(submit=submit), PATIENCE)
    assert lost and study.failures == []
    assert table_in(fresh) == table_in(serial)


def test_the_local_cluster_listens_on_loopback_alone_and_ends_with_its_study(fresh):
    plan = fresh / "plan.toml"
    plan.write_text(plan.read_text().replace("seeds = 5", "seeds = 300"))
    with process("papergap", "study", fresh, "--workers", 1, cwd=fresh) as study:
        wait_for(lambda: (fresh / "runs.csv").exists() or study.poll() is not None)
        family = [psutil.Process(study.pid), *psutil.Process(study.pid).children(recursive=True)]
        sockets = [socket for each in family for socket in each.net_connections() if socket.status == "LISTEN"]
        study.terminate()
        assert study.wait(PATIENCE) == 130
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    wait_for(lambda: all(not each.is_running() or each.status() == "zombie" for each in family))
    assert f"**{len(Store(fresh).rows)} of 1,508 planned runs" in (fresh / "index.md").read_text()


def test_a_worker_with_other_code_refuses_the_run():
    arm = Arm("fouriergnn", Data("generated"), "last value")
    with pytest.raises(InputError, match="behaves differently"):
        cluster.work(arm, 0, None, [1.01 * value for value in cluster.fingerprint_of(arm.text)])
