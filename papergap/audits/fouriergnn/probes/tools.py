"""What FourierGNN's probes share."""

from typing import Any

from torch import Tensor

from faithful.design import Forecaster
from faithful.recipe import Recipe
from papergap.building import Model
from papergap.lab import Lab


def few_windows(lab: Lab) -> Tensor:
    """Scaled training windows [B, T, N]. Few, because a recorded stage holds d numbers for each value."""
    return lab.batch(lab.trained("official"), min(4, lab.caps.windows)).x


def rebuilt(model: Model, **slots: Any) -> Forecaster:
    """A copy with other parts or sizes in some slots. It takes the weights that it has a place for."""
    other = model.design.fill(**slots).build(model.seed)
    state = model.state_dict()
    other.load_state_dict({key: state[key] for key in other.state_dict()})
    return other.eval()


def recipe_of(lab: Lab, side: str, data_set: str | None = None) -> Recipe:
    """A side's recipe as published, whatever options the lab was given."""
    return lab.blueprint(side).base(side, data_set).recipe


def swapped_recipe(model: Model, id: str) -> Recipe:
    return model.blueprint.toggled(id).design().recipe


def spread_over_bins(stage: Tensor) -> float:
    """Of a stage [B, m, d, 2]. A bias is the same in every bin, so this measures what came from the input."""
    return float(stage.std(1, correction=0).mean())
