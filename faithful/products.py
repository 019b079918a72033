"""Two ways to spare a CPU: a faster kernel for large matrix products, and pieces that stay in its cache."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SMALL_PRODUCT = 2**21  # multiplications; below this a convolution's set-up outweighs its speed
SMALL_INPUT = 20_480  # values; torch keeps a convolution of no more than this from oneDNN
# torch's matrix library leaves AVX-512 unused on some processors. Without it, oneDNN is the slower of the two.
BY_CONVOLUTION = torch.backends.cpu.get_cpu_capability() == "AVX512"
PIECE_VALUES = 2**18


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`. With AVX-512 a large one runs as a 1 × 1 convolution, whose kernels are up to twice as fast."""
    large = x.numel() > SMALL_INPUT and x.numel() * len(weight) >= SMALL_PRODUCT
    if not (BY_CONVOLUTION and large and x.is_cpu and x.dtype == torch.float32):
        # Or torch may make a small product for each entry of the leading axes.
        return F.linear(x.contiguous() if x.ndim > 2 else x, weight, bias)
    pixels = x.reshape(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
    # Dilation leaves a 1 × 1 kernel as it is, and makes torch hand it to oneDNN on one thread too.
    product = F.conv2d(pixels, weight[..., None, None], bias, dilation=(2, 1))
    return product.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def pieces(x: Tensor, values_each: int, axis: int = 0) -> tuple[Tensor, ...]:
    """x split along an axis, each of whose entries grows to `values_each` in the work that follows."""
    size = max(1, PIECE_VALUES // values_each)
    return x.split(size, axis) if x.is_cpu and x.shape[axis] > size else (x,)
