"""The worker's side of `papergap bench`: an implementation with our weights and windows, run on request."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import memory
from .adapted import Adapted
from .devices import wait_for
from .loading import load


class Held:
    def __init__(self, folder: Path) -> None:
        task = json.loads((folder / "task.json").read_text())
        self.device = torch.device(task["device"])
        state, batch = (
            {key: torch.tensor(array, device=self.device) for key, array in np.load(folder / file).items()}
            for file in ("state.npz", "batch.npz")
        )
        self.y, self.inputs = batch.pop("y"), list(batch.values())
        self.module = Adapted(load(task["reference"]), task["arguments"], task["convention"], self.y.shape[1])
        self.module.to(self.device).take(state)
        self.optimiser = getattr(torch.optim, task["optimiser"])(self.module.parameters(), lr=0)

    def _loss(self) -> torch.Tensor:
        return torch.nn.functional.mse_loss(self.module.train()(*self.inputs), self.y)

    def version(self) -> str:
        return str(torch.__version__)

    def threads(self, count: int) -> None:
        torch.set_num_threads(count)

    def forecast(self) -> list[Any]:
        # cuDNN rounds to TF32 unless told not to. That is no other function, so it stays on for the timings.
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return self.module.eval()(*self.inputs).tolist()

    def inference(self) -> None:
        with torch.no_grad():
            self.module.eval()(*self.inputs)
        wait_for(self.device)

    def step(self) -> None:
        self.optimiser.zero_grad()
        self._loss().backward()
        self.optimiser.step()
        wait_for(self.device)

    def peak_bytes(self) -> int | None:
        if not hasattr(torch.autograd, "_enable_profiler_legacy"):  # before 1.8, the profiler keeps no timeline
            return None
        weights = [weight for weight in self.module.parameters() if weight.requires_grad]
        return memory.peak_bytes(
            lambda: torch.autograd.grad(self._loss(), weights, allow_unused=True), self.device.type
        )
