"""How much work a model does on a CPU, how fast that CPU could do it, and where the time goes instead."""

import functools
import time
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from faithful.products import PIECE_VALUES, linear
from faithful.recipe.steps import Batch
from papergap.building import Model
from papergap.foreign.memory import quiet_profiler
from papergap.measure.cost import jobs_of
from papergap.measure.threads import threads
from papergap.measure.timing import Job, interleaved

PRODUCTS = {"mm", "addmm", "bmm", "baddbmm", "convolution", "convolution_backward", "mkldnn_convolution"}
UNTOUCHED = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view"}  # they move nothing, and are no views
PROFILED_RUNS = 5


def _operator(name: str) -> str:
    """In place or not, an operator has one name, and all matrix products share theirs."""
    plain = name.removeprefix("aten::").rstrip("_")
    return "products" if plain in PRODUCTS else plain


class _Traffic(TorchDispatchMode):
    """Counts the bytes that operators other than products read and write. A broadcast value is read once."""

    moved = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        name = _operator(func.overloadpacket.__name__)
        if not (func.is_view or name in {"products", *UNTOUCHED}):
            for each in tree_leaves((args[1:] if name in ("copy", "fill", "zero") else args, result)):
                if isinstance(each, Tensor):
                    self.moved += min(each.nbytes, each.untyped_storage().nbytes())
        return result


def moved_bytes(job: Job) -> int:
    with _Traffic() as traffic:
        job()
    return traffic.moved


def product_rate() -> float:
    """Operations a second in a large matrix product, at best."""
    x, weight = torch.ones(4096, 512), torch.ones(512, 512)
    kernels = {"ours": lambda: linear(x, weight), "torch": lambda: x @ weight}
    return float(2 * len(x) * weight.numel() / min(seconds.min() for seconds in interleaved(kernels, 10).values()))


def pass_rate() -> float:
    """Bytes a second in an addition of two pieces that are in the cache, at best."""
    first, second, total = torch.ones(3, PIECE_VALUES)
    add = functools.partial(torch.add, first, second, out=total)
    return float(3 * total.nbytes / interleaved({"add": add}, 200)["add"].min())


def _in_place_product(total: torch.Size, left: torch.Size, right: torch.Size, **_: Any) -> int:
    """torch's counter knows `addmm` and not `addmm_`."""
    return 2 * left.numel() * right[1]


def arithmetic(model: Model, batch: Batch) -> dict[str, float]:
    """Operations in the matrix products of each task, and how many one thread does a second at best."""
    counts: dict[str, float] = {}
    for task, job in jobs_of(model, batch).items():
        with FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: _in_place_product}) as counter:
            job()
        counts[task] = counter.get_total_flops()
    with threads(1):
        return counts | {"peak": product_rate()}


def shares(job: Job) -> dict[str, float]:
    """Each operator's share of the time. Python, autograd and the profiler have the rest."""
    with quiet_profiler() as profile:
        start = time.perf_counter()
        for _ in range(PROFILED_RUNS):
            job()
        microseconds = 1e6 * (time.perf_counter() - start)
    found = defaultdict[str, float](float)
    for event in profile.key_averages():
        if event.key.startswith("aten::"):
            found[_operator(event.key)] += event.self_cpu_time_total / microseconds
    return {name: round(share, 4) for name, share in found.items() if share >= 1e-3}


def profile(model: Model, batch: Batch, task: str, thread_count: int) -> dict[str, Any]:
    job = jobs_of(model, batch)[task]
    with threads(thread_count):
        job()  # the optimiser makes its state in the first step
        work = {"moved_bytes": moved_bytes(job), "shares": shares(job)}
        return work | {"product_rate": product_rate(), "pass_rate": pass_rate()}
