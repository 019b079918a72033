"""Running a model through `torch.compile`, where that is asked for."""

import contextlib
from collections.abc import Iterator

import torch

from papergap.building import Model
from papergap.errors import InputError


@contextlib.contextmanager
def compiling(model: Model) -> Iterator[None]:
    """Compile a model that says what of it gains. torch does so at the first pass, which must run inside."""
    from torch._dynamo.exc import BackendCompilerFailed

    if type(model).compile is torch.nn.Module.compile:
        raise InputError(f"{model.blueprint.audit.title} has nothing that compiling would fuse; leave it out")
    torch.compiler.reset()  # the shapes that earlier models met would choose the kernels, and with them the rounding
    model.compile()
    try:
        yield
    except BackendCompilerFailed as error:
        raise InputError(f"compiling failed, and is not needed: {str(error).splitlines()[0][:200]}") from None
