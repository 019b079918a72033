"""The windows of one split. They are views of the table, so only a batch is ever copied."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from faithful.recipe.steps import Batch, Batching


@dataclass(frozen=True)
class Windows:
    inputs: Tensor  # [rows, N], scaled and filled
    targets: Tensor  # [rows, N], scaled; NaN where missing
    marks: Tensor | None  # [rows, features]
    window: int
    horizon: int
    origins: range  # each window's first target row

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, which: slice) -> Windows:
        return replace(self, origins=self.origins[which])

    def thinned(self, most: int | None) -> Windows:
        """At most this many windows, evenly spaced."""
        return self if most is None else self[:: max(1, -(-len(self) // most))]

    def every_origin(self) -> Tensor:
        return torch.arange(len(self)) * self.origins.step + self.origins.start

    def groups(self, batching: Batching, size: int, seed: int = 0) -> list[Tensor]:
        """The origins of each batch."""
        origins = self.every_origin()
        if batching.shuffled:
            origins = origins[torch.randperm(len(self), generator=torch.Generator().manual_seed(seed))]
        # A split smaller than one batch is kept, where a release would be left with nothing.
        if batching.drop_short and len(self) > size:
            origins = origins[: len(self) // size * size]
        return list(origins.split(size)) if len(self) else []

    def ahead(self, rows: Tensor, origins: Tensor) -> Tensor:  # [rows, N] -> [B, H, N]
        return rows[origins[:, None] + torch.arange(self.horizon)]

    def batch(self, origins: Tensor | None = None, like: Tensor | None = None) -> Batch:
        """The windows at `origins`, or all of them, with the device and the type of `like`."""
        origins = self.every_origin() if origins is None else origins
        before = origins[:, None] + torch.arange(-self.window, 0)
        like = self.inputs if like is None else like
        marks = None if self.marks is None else self.marks[before].to(like)
        return Batch(self.inputs[before].to(like), self.ahead(self.targets, origins).to(like), marks)
