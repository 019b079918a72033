"""torch's GRU, with a cheaper gradient on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from faithful.products import linear


class Gru(nn.Module):
    """One layer that starts at zero: [steps, B, features] -> all states [steps, B, units].

    Weights, their names and their start are those of `nn.GRU`. Its backward pass forms the gradient of the
    recurrent weights anew at every step, which is most of the work when there are as many steps as units.
    """

    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.weight_ih_l0, self.weight_hh_l0 = (nn.Parameter(torch.empty(3 * units, n)) for n in (features, units))
        self.bias_ih_l0, self.bias_hh_l0 = (nn.Parameter(torch.empty(3 * units)) for _ in range(2))

    def reset_parameters(self) -> None:
        bound = self.weight_hh_l0.shape[1] ** -0.5
        for weight in self.parameters():
            nn.init.uniform_(weight, -bound, bound)

    def forward(self, steps: Tensor) -> Tensor:
        if steps.is_cuda:
            return _in_one_call(steps, [self.weight_ih_l0, self.weight_hh_l0, self.bias_ih_l0, self.bias_hh_l0])
        return _Recurrence.apply(linear(steps, self.weight_ih_l0, self.bias_ih_l0), self.weight_hh_l0, self.bias_hh_l0)


def _in_one_call(steps: Tensor, weights: list[Tensor]) -> Tensor:
    """torch's own kernel, as a GPU pays for each call. In float32, cuDNN would round to TF32."""
    block = torch.cat([each.flatten() for each in weights]).double()  # cuDNN wants the weights side by side
    flat = block.split([each.numel() for each in weights])
    views = [values.view_as(each) for values, each in zip(flat, weights, strict=True)]
    start = block.new_zeros(1, steps.shape[1], weights[1].shape[1])
    states, _ = torch.gru(
        steps.double(),
        start,
        views,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),  # or cuDNN keeps nothing for the gradient
        bidirectional=False,
        batch_first=False,
    )
    return states.to(steps.dtype)


class _Recurrence(torch.autograd.Function):
    """r, z = σ(i + W·h + b); n = tanh(i + r ⊙ (W·h + b)); h' = n + z ⊙ (h − n). Gates are in the order r, z, n."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:  # inputs [S, B, 3U]
        units, transposed = weight.shape[1], weight.T.contiguous()
        gates = bias.expand_as(inputs).contiguous()  # becomes r, z and W·h + b of n
        gates[..., : 2 * units] += inputs[..., : 2 * units]
        news = inputs[..., 2 * units :].clone(memory_format=torch.contiguous_format)
        states = inputs.new_zeros(len(inputs) + 1, inputs.shape[1], units)
        by_step = zip(gates, gates[..., : 2 * units], *gates.split(units, -1), news, states, states[1:], strict=False)
        for summed, both, reset, update, recalled, new, state, following in by_step:
            summed.addmm_(state, transposed)
            both.sigmoid_()
            torch.lerp(new.addcmul_(reset, recalled).tanh_(), state, update, out=following)
        ctx.save_for_backward(weight, gates, news, states)
        return states[1:].clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, gates, news, states = ctx.saved_tensors
        (reset, update, recalled), before = gates.chunk(3, -1), states[:-1]
        through_new = (1 - update) * (1 - news.square())
        slopes = [
            through_new * recalled * reset * (1 - reset),
            (before - news) * update * (1 - update),
            through_new * reset,
        ]
        summed = torch.stack(slopes, 2)  # [S, B, 3, U]; becomes the gradient of W·h + b
        totals = grad.clone(memory_format=torch.contiguous_format)  # becomes that of each state, by every path
        flat = summed.flatten(2)
        for step in reversed(range(len(grad))):
            summed[step].mul_(totals[step, :, None])
            if step:
                totals[step - 1].addcmul_(totals[step], update[step]).addmm_(flat[step], weight)
        weight_grad, bias_grad = flat.flatten(0, 1).T @ before.flatten(0, 1), flat.sum((0, 1))
        summed[:, :, 2] = totals * through_new
        return flat, weight_grad, bias_grad
