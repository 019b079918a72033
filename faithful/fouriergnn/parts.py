"""The paper's parts. Complex weights are stored as two real rows, so that optimisers treat both sides alike."""

from typing import Any

import torch
from torch import Tensor, nn

from faithful.fouriergnn.spectrum import Spectrum, as_real_map
from faithful.products import linear

INITIAL_DEVIATION = 0.02  # the paper gives no initialisation; this is the code's


class Normal(nn.Module):
    """A weight that starts normal."""

    def __init__(self, *shape: int, deviation: float = 1.0) -> None:
        super().__init__()
        self.deviation = deviation
        self.weight = nn.Parameter(torch.empty(shape))

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.deviation)


def split_relu(z: Tensor) -> Tensor:
    """σ of eq. 6, on planes that nothing else reads. Reading: ReLU of the real and of the imaginary part."""
    return z.relu() if z.requires_grad else z.relu_()


class FullOperator(Normal):
    """Eq. 4, 5: S_k is a full complex d × d matrix, shared by all frequencies."""

    shared_by_all_bins = True

    def __init__(self, sizes: Any) -> None:
        super().__init__(2, sizes.width, sizes.width, deviation=INITIAL_DEVIATION)

    def forward(self, z: Spectrum) -> Spectrum:
        operator = as_real_map(self.weight.transpose(0, 1)).flatten(2).flatten(0, 1)  # [2·d, 2·d]
        if z.features is not None and z.bins.shape[-1] == 1:
            return Spectrum(z.bins, (z.features.flatten() @ operator).view(2, -1))
        return Spectrum(linear(z.value().flatten(2), operator.T).view(z.bins.shape))


def running_product(product: Spectrum, activated: Tensor) -> Spectrum:
    """Eq. 6: the next order multiplies Z·S_1⋯S_k; neither bias nor activation enters the product."""
    return product


class ActivatedOrderZero(nn.Module):
    """Eq. 6 at k = 0, where S_0 is the identity: σ(Z + b_0). Reading: b_0 starts at zero."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(2, sizes.width))

    def forward(self, z: Spectrum, higher_orders: Tensor) -> Tensor:
        return higher_orders + split_relu(z.plus(self.bias))


def whole_term(activated: Tensor, sizes: Any) -> Tensor:
    """Eq. 6: each order enters the sum as it is."""
    return activated
