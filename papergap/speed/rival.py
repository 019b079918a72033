"""Another implementation in a process of its own, with our weights and windows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from faithful.recipe.steps import Batch
from papergap.building import Model, upstream_side
from papergap.errors import InputError
from papergap.foreign.process import Failure, worker
from papergap.upstream import to_upstream


@contextmanager
def rival(reference: str, model: Model, batch: Batch, python: str | None = None) -> Iterator[Callable[..., Any]]:
    """A function that asks the process for one of the methods of `foreign.held.Held`."""
    checkpoint = model.blueprint.audit.binding.checkpoints[upstream_side(model.blueprint)]
    task = {
        "reference": reference,
        "arguments": checkpoint.arguments(model.design.sizes),
        "convention": checkpoint.CONVENTION,
        "optimiser": model.design.recipe.optimiser.__name__,
        "device": str(batch.x.device),
    }
    with worker("held:Held", task, python) as process:
        for file, tensors in (("state", to_upstream(model)), ("batch", batch._asdict())):
            arrays: dict[str, Any] = {key: t.cpu().numpy() for key, t in tensors.items() if t is not None}
            np.savez(process.folder / file, **arrays)

        def ask(*request: Any) -> Any:
            try:
                return process.ask(*request)
            except Failure as failure:
                raise InputError(f"{reference} failed: {failure}") from None

        yield ask
