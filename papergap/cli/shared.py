"""Options and output that several commands share."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from papergap.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(1)
SIZES = {
    "window": "Steps that a forecast reads.",
    "horizon": "Steps that it predicts.",
    "width": "Features inside the model (FourierGNN, MSGNet).",
}

seed_option = click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, metavar="N")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
compile_option = click.option("--compile", "compiled", is_flag=True, help="Use torch.compile (FourierGNN; needs C++).")
device_option = click.option("--device", default="cpu", show_default=True, help="A torch device, such as cuda.")


def size_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for a model's sizes to a command, which gets those that were given as one dict, `sizes`."""

    @functools.wraps(function)
    def gathered(*arguments: Any, settings: Sequence[str], **keywords: Any) -> Any:
        sizes = {name: size for name in SIZES if (size := keywords.pop(name)) is not None}
        return function(*arguments, sizes=dict(map(name_and_value, settings)) | sizes, **keywords)

    text = "Any other size, such as channels=16; docs/models lists them. Repeatable."
    click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help=text)(gathered)
    for name, text in reversed(SIZES.items()):
        click.option(f"--{name}", type=COUNT, metavar="N", help=f"{text}  [default: the authors']")(gathered)
    return gathered


def name_and_value(pair: str) -> tuple[str, Any]:
    name, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"expected NAME=VALUE, not {pair!r}")
    try:
        value = json.loads(f"[{text}]" if "," in text else text.lower().replace("none", "null"))
    except ValueError:
        value = text
    return name.strip().replace("-", "_"), value
