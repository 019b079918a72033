"""Running code on the CPU that names a CUDA device, and waiting for a device that really runs it."""

from __future__ import annotations

from typing import Any

import torch

_FILLS = ("empty", "full", "ones", "rand", "randint", "randn", "zeros")
_FACTORIES = (
    *_FILLS,
    *(f"{name}_like" for name in _FILLS),
    *("arange", "as_tensor", "eye", "linspace", "logspace", "randperm", "tensor", "tril_indices", "triu_indices"),
)
_METHODS = ("to", "new_empty", "new_full", "new_ones", "new_tensor", "new_zeros")


def _on_cpu(function: Any, given: Any, named: dict[str, Any]) -> Any:
    def moved(value: Any) -> Any:
        return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("cuda") else value

    named = {name: "cpu" if name == "device" and type(value) is int else moved(value) for name, value in named.items()}
    return function(*map(moved, given), **named)


def keep_on_cpu() -> None:
    """From now on, this process takes a CUDA device for the CPU. It adds no cost to other operations."""

    def redirect(owner: Any, name: str) -> None:
        function = getattr(owner, name)
        setattr(owner, name, lambda *given, **named: _on_cpu(function, given, named))

    for owner, names in ((torch, _FACTORIES), (torch.Tensor, _METHODS), (torch.nn.Module, ("to",))):
        for name in names:
            redirect(owner, name)
    kind: Any
    for kind in (torch.nn.Module, torch.Tensor):
        kind.cuda = lambda self, *given, **named: self


def kept_on_cpu() -> Any:
    """The same as a context, for a process that is not ours to change. It needs torch 2."""

    class OnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return args[0] if func is torch.Tensor.cuda else _on_cpu(func, args, kwargs or {})

    return OnCpu()


def wait_for(device: torch.device) -> None:
    """A GPU works behind the program's back, but gives up a value only when all earlier work is done."""
    if device.type != "cpu":
        torch.zeros(1, device=device).item()
