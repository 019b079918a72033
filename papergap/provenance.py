"""What a result was made from and on."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from papergap.data.table import Table


def data_facts(table: Table) -> dict[str, Any]:
    return {
        "source": table.source,
        "sha256": table.sha256,
        "rows": len(table.values),
        "series": len(table.names),
        "missing": int(np.isnan(table.values).sum()),
        "credit": table.credit,
        "notes": remarks(table),
    }


def remarks(table: Table) -> list[str]:
    """What the reader left out or changed."""
    return [*(f"Column {column.name!r} was left out: {column.reason}." for column in table.dropped), *table.notes]


def machine() -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    told = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    processor = told.get("model name", "")
    if processor and "cpu family" in told:  # a virtual machine gives one name to many generations
        processor += f" (family {told['cpu family']}, model {told.get('model')})"
    return {
        "processor": processor or platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "torch": version("torch"),
        "papergap": version("papergap"),
    }


def gpu_name(device: str) -> str:
    import torch  # slow to import, and reading a table needs none

    return torch.cuda.get_device_name(device) if device.startswith("cuda") else device
