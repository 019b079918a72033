"""Peak memory, counted in the same way for every implementation."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable

import torch


def quiet_profiler(memory: bool = False) -> torch.autograd.profiler.profile:
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces each start and stop
    return torch.autograd.profiler.profile(profile_memory=memory)


def peak_bytes(job: Callable[[], object], device_type: str = "cpu") -> int:
    """The most that the tensors which a job allocates on that kind of device hold at once."""
    with quiet_profiler(memory=True) as profile:
        job()
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    events.sort(key=lambda event: event.start_ns())
    sizes = (event.nbytes() for event in events if event.device_type().name.lower() == device_type)
    return max(itertools.accumulate(sizes), default=0)
