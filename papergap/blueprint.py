"""A model's description in plain values: its side, its swaps and its settings. A checkpoint stores it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

from faithful.design import Design
from papergap.catalogue.audit import Audit, find
from papergap.catalogue.record import Swap
from papergap.errors import InputError, unknown

OTHER_SIDE = {"paper": "official", "official": "paper"}
_RECIPE_OPTIONS = ("learning_rate", "epochs", "batch_size", "patience", "ratios")


@dataclass(frozen=True)
class Blueprint:
    model: str
    side: str
    preset: str | None = None  # a data set of the paper, whose settings both sides take
    swapped: tuple[str, ...] = ()  # in catalogue order
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # Settings of slots that a swap has since filled. They return when it is undone.
    shelved: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def audit(self) -> Audit:
        return find(self.model)

    def swap_of(self, id: str) -> Swap:
        record = self.audit.record(id)
        if record.swap is None:
            raise InputError(f"{id} has nothing to swap; `papergap explain {self.model} {id}` shows its evidence")
        if self.side not in OTHER_SIDE:
            raise InputError(f"the {self.side} side shares no parts with the others, so {id} cannot be swapped")
        return record.swap

    def side_of(self, id: str) -> str:
        """Whose part stands in a discrepancy's slots."""
        return OTHER_SIDE[self.side] if id in self.swapped else self.side

    def toggled(self, id: str) -> Blueprint:
        slots = set(self.swap_of(id).slots)
        swapped = set(self.swapped) ^ {id}
        if id in swapped and (rivals := [other for other in self.swapped if slots & set(self.swap_of(other).slots)]):
            raise InputError(f"{id} and {rivals[0]} replace the same part, so they exclude each other")

        def exchanged(kept: Mapping[str, Any], arriving: Mapping[str, Any]) -> dict[str, Any]:
            return {s: v for s, v in kept.items() if s not in slots} | {s: v for s, v in arriving.items() if s in slots}

        return replace(
            self,
            swapped=tuple(other for other in self.audit.records if other in swapped),
            settings=exchanged(self.settings, self.shelved),
            shelved=exchanged(self.shelved, self.settings),
        )

    def options(self) -> dict[str, Any]:
        """What `setting` accepts, with the present values."""
        design = self.design()
        return vars(design.sizes) | {name: getattr(design.recipe, name) for name in _RECIPE_OPTIONS}

    def setting(self, **options: Any) -> Blueprint:
        known = self.options()
        may_be_zero = getattr(self.design().sizes, "MAY_BE_ZERO", ())
        for name, value in options.items():
            if name not in known:
                raise unknown(f"{self.model} option", name, known)
            options[name] = _checked(name, value, self._defaults(name), 0 if name in may_be_zero else 1)
        return replace(self, settings={**self.settings, **options})

    def _defaults(self, name: str) -> list[Any]:
        designs = (design.slots() for design in self.audit.binding.designs.values())
        return [slots[name] for slots in designs if name in slots]

    def base(self, side: str, preset: str | None) -> Design:
        binding = self.audit.binding
        if side not in binding.designs:
            raise unknown(f"side of {self.model}", side, binding.designs)
        presets = binding.data_sets.get(side, {})
        if preset is not None and preset not in presets:
            raise unknown(f"preset of {self.model} ({side})", preset, presets)
        return binding.designs[side].fill(**(presets[preset] if preset else {}))

    def parts_of(self, id: str, side: str) -> dict[str, Any]:
        """What one side holds in a discrepancy's slots."""
        swap = self.swap_of(id)

        def held(preset: str | None) -> dict[str, dict[str, Any]]:
            return {end: {slot: self.base(end, preset).slots()[slot] for slot in swap.slots} for end in OTHER_SIDE}

        parts = held(self.preset)
        # A row about one data set takes its parts from there, unless this preset brings its own difference.
        if swap.data_set and (parts["paper"] == parts["official"] or parts == held(None)):
            parts = held(swap.data_set)
        return parts[side]

    def design(self) -> Design:
        slots: dict[str, Any] = {}
        for id in self.swapped:
            swap = self.swap_of(id)
            slots |= (
                {swap.slots[0]: resolve_name(swap.variant)} if swap.variant else self.parts_of(id, self.side_of(id))
            )
        return self.base(self.side, self.preset).fill(**(slots | dict(self.settings)))


def _checked(name: str, value: Any, defaults: list[Any], least: int) -> Any:
    """An option's value, which must be of its default's kind."""
    value = value.item() if hasattr(value, "item") else value
    example = next((default for default in defaults if default is not None), 1)

    def amount(number: Any) -> bool:
        return isinstance(number, int | float) and not isinstance(number, bool) and 0 <= number < math.inf

    if isinstance(example, bool | str):
        valid, wanted = type(value) is type(example), f"a value like {example!r}"
    elif isinstance(example, tuple):
        value = tuple(value) if isinstance(value, list) else value
        valid = isinstance(value, tuple) and len(value) == 3 and all(map(amount, value)) and value[0] * value[2] > 0
        wanted = "three shares, for training, validation and test"
    elif isinstance(example, float):
        valid, wanted = amount(value), "a number that is not negative"
    else:
        valid = (value is None and None in defaults) or (type(value) is int and value >= least)
        wanted = f"a whole number of at least {least}"
    if not valid:
        raise InputError(f"{name} must be {wanted}, not {value!r}")
    return value
