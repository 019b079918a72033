"""Random streams named after what draws from them, so that swapping one part changes no other's draws."""

import hashlib

import torch
from torch import Tensor, nn


def stream_seed(*name: object) -> int:
    # torch's CPU generator keeps only 32 bits of a seed.
    return int.from_bytes(hashlib.blake2b(repr(name).encode(), digest_size=4).digest())


def seed_weights(model: nn.Module, seed: int) -> None:
    """Draw each module's weights from a stream of its own. Reseeds torch's global generator."""
    for name, module in model.named_modules():
        if reset := getattr(module, "reset_parameters", None):
            torch.default_generator.manual_seed(stream_seed("weights", seed, name))
            reset()


def seed_dropout(model: nn.Module, seed: int | None) -> None:
    """Give each dropout site a stream of its own, or with None return all to torch's global generator."""
    device = next(model.parameters()).device
    for name, module in model.named_modules():
        if isinstance(module, Dropout):
            own = None if seed is None else stream_seed("dropout", seed, name)
            module.generator = None if own is None else torch.Generator(device).manual_seed(own)


class Dropout(nn.Module):
    """torch's dropout, with a generator that can be set. Its mask is cheap: 16 random bits a value."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        if not 0 <= rate < 1:
            raise ValueError(f"a dropout rate must be at least 0 and below 1, not {rate}")
        self.rate = rate
        self.generator: torch.Generator | None = None

    @property
    def active(self) -> bool:
        return self.training and self.rate > 0

    def forward(self, x: Tensor) -> Tensor:
        if not self.active:
            return x
        words = torch.empty((x.numel() + 3) // 4, dtype=torch.int64, device=x.device)
        draws = words.random_(-(2**63), None, generator=self.generator).view(torch.int16)
        kept = draws[: x.numel()].view(x.shape).to(x.dtype).ge_((self.rate - 0.5) * 2**16 // 1)
        factors = kept.mul_(1 / (1 - self.rate))
        return x * factors if x.requires_grad else factors.mul_(x)

    def extra_repr(self) -> str:
        return f"rate={self.rate}"
