"""One sitting of a study at the terminal: the estimate, the progress, and a clean stop."""

import contextlib
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from tqdm import tqdm

from papergap.errors import InputError
from papergap.files import check_writable
from papergap.report.text import number, printable
from papergap.study import cluster
from papergap.study.arm import Arm
from papergap.study.cost import duration
from papergap.study.report import refuse_to_overwrite, write_reports
from papergap.study.runner import Study, sole_writer
from papergap.study.store import RUNS, STALE, Row

LOG_SECONDS = 30  # between two lines of progress in a file


def say(line: str) -> None:
    tqdm.write(printable(line), file=sys.stderr)


def describe(arm: Arm, seed: int) -> str:
    return f"{arm.model} on {arm.data}, {' + '.join(filter(None, [arm.base, arm.swapped]))}, seed {seed}"


def state_estimate(study: Study) -> None:
    runs, seconds = Counter[str](), dict[str, float]()
    for task in study.missing():
        runs[task.part] += 1
        seconds[task.part] = seconds.get(task.part, 0) + study.costs.of(task.arm)
    for part, count in runs.items():
        say(f"  {part}: {count:,} runs, about {duration(seconds[part])}")
    total = f"about {duration(sum(seconds.values()))} of one core"
    say(f"{len(study.store.rows):,} runs are stored. {runs.total():,} are left to run, {total}.")


@contextlib.contextmanager
def _termination_interrupts() -> Iterator[None]:
    """A job in the background inherits an ignored SIGINT, so that is set too."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {each: signal.signal(each, signal.default_int_handler) for each in signals}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _sit(study: Study, count: int | None, scheduler: str | None, device: str, deadline: float) -> None:
    """Run what is missing, until `deadline` on the monotonic clock."""
    if study.store.rows:
        say("Checking the stored runs against today's data and models.")
    if stale := study.stale():
        study.store.retire(stale)
        say(f"{len(stale):,} runs are stale, and were moved to {STALE}.")
    state_estimate(study)
    if not (left := len(study.missing())):
        return
    pause = 1 if sys.stderr.isatty() else LOG_SECONDS
    with cluster.workers(count, scheduler, device) as workers:
        if not workers.size():
            say("The scheduler has no worker yet; waiting for one.")
        with tqdm(total=left, unit="run", mininterval=pause, smoothing=0) as bar:

            def ended(row: Row) -> None:
                bar.set_postfix_str(printable(describe(Arm.from_text(row.arm), row.seed)), refresh=False)
                bar.update()

            study.run(workers, deadline - time.monotonic(), ended)
    if study.failures:
        task, cause = study.failures[0]
        raise InputError(f"{len(study.failures):,} runs failed, first {describe(task.arm, task.seed)}: {cause}")


def run_and_report(
    folder: Path,
    count: int | None,
    scheduler: str | None,
    deadline: float,
    parts: Collection[str] = (),
    models: Collection[str] = (),
    device: str = "cpu",
) -> Study:
    """The reports are written however the sitting ends."""
    check_writable(folder)
    with _termination_interrupts(), sole_writer(folder):
        study = Study(folder, parts, models)
        refuse_to_overwrite(folder, study.plan)
        try:
            _sit(study, count, scheduler, device, deadline)
        finally:
            if (folder / RUNS).exists():
                write_reports(folder)
    return study


def rerun(study: Study, key: str, device: str) -> tuple[bool, str]:
    """Whether a stored row comes out the same in this process, and that in words. Nothing is written."""
    rows = [row for row in study.store.rows.values() if row.key == key]
    if not rows:
        raise InputError(f"no run has the key {key!r}; the keys are in the first column of runs.csv")
    row, arm = rows[0], Arm.from_text(rows[0].arm)
    with cluster.workers(0, None, device) as workers:
        now = study.start(workers, arm, row.seed).result()
    same = all(repr(now[name]) == repr(getattr(row, name)) for name in ("mae", "mse"))
    lines = [describe(arm, row.seed), f"stored: MAE {row.mae!r}, MSE {row.mse!r} ({row.machine})"]
    lines.append(f"now:    MAE {now['mae']!r}, MSE {now['mse']!r} ({now['machine']})")
    lines.append("The scores are the same." if same else f"The MAE differs by {number(now['mae'] - row.mae)}.")
    return same, "\n".join(map(printable, lines))
