"""The worker's side of `papergap bench`: an implementation with our weights and windows, run on request."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import memory
from .adapted import Adapted
from .loading import load


class Held:
    def __init__(self, folder: Path) -> None:
        task = json.loads((folder / "task.json").read_text())
        state, batch = (
            {k: torch.tensor(a) for k, a in np.load(folder / n).items()} for n in ("state.npz", "batch.npz")
        )
        self.y, self.inputs = batch.pop("y"), list(batch.values())
        self.module = Adapted(load(task["reference"]), task["arguments"], task["convention"], self.y.shape[1])
        self.module.take(state)
        self.optimiser = getattr(torch.optim, task["optimiser"])(self.module.parameters(), lr=0)

    def _loss(self) -> torch.Tensor:
        return torch.nn.functional.mse_loss(self.module.train()(*self.inputs), self.y)

    def version(self) -> str:
        return str(torch.__version__)

    def threads(self, count: int) -> None:
        torch.set_num_threads(count)

    def forecast(self) -> list[Any]:
        with torch.no_grad():
            return self.module.eval()(*self.inputs).tolist()

    def inference(self) -> None:
        with torch.no_grad():
            self.module.eval()(*self.inputs)

    def step(self) -> None:
        self.optimiser.zero_grad()
        self._loss().backward()
        self.optimiser.step()

    def peak_bytes(self) -> int | None:
        if not hasattr(torch.autograd, "_enable_profiler_legacy"):  # before 1.8, the profiler keeps no timeline
            return None
        weights = [weight for weight in self.module.parameters() if weight.requires_grad]
        return memory.peak_bytes(lambda: torch.autograd.grad(self._loss(), weights, allow_unused=True))
