"""A plain port of the released StemGNN that shares no code with papergap, and into which faults can be planted."""

import math

import torch
from torch import nn
from torch.nn import functional as F

_TRAPS = """dft-over-order-axis ifft-real-part orthonormal-dft real-imag-exchanged value-gate-exchanged
bin-major-flatten kernel-transposed rescaled-laplacian no-symmetrising column-degrees softmax-over-rows
key-query-exchanged gru-over-batch attention-slope-default head-slope-leaky-rate shortcut-added output-reshaped"""
# Planting one of these moves that step to the paper's side.
_SWAPS = """attention-over-hidden-units additive-attention batch-mean-graph degree-before-symmetrising
chebyshev-zeroth-term chebyshev-instead-of-gft filter-before-cell three-glu-layers untied-glu-gate idft-length-mismatch
idft-drops-upper-bins sigmoid-on-coefficients backcast-sigmoid backcast-shortcut no-residual-subtraction
head-without-glu direct-multi-step"""
FAULTS = (*_TRAPS.split(), *_SWAPS.split())

# Faults that papergap does not know, and the first stage that each changes.
UNLISTED = {
    "halved-scores": "attention",
    "recurrence-without-factor": "basis",
    "slots-averaged": "block0/gconv",
    "blocks-subtracted": "merged",
}
_OTHERS = ("wrong-initialisation", "missing-dropout", "released-gradient", "reordered")


class Eigh(torch.autograd.Function):
    """An eigendecomposition whose gradient stays finite at ties."""

    @staticmethod
    def forward(ctx, matrix):
        values, vectors = torch.linalg.eigh(matrix)
        ctx.save_for_backward(values, vectors)
        return values, vectors

    @staticmethod
    def backward(ctx, to_values, to_vectors):
        values, vectors = ctx.saved_tensors
        spacing = values[..., None, :] - values[..., None]
        inner = spacing / (spacing**2 + 1e-12) * (vectors.mT @ to_vectors) + torch.diag_embed(to_values)
        grad = vectors @ inner @ vectors.mT
        return (grad + grad.mT) / 2


def canonical(values, vectors, x):
    """One window's eigenvectors [N, N], with ties and signs settled by its x [N, T]."""
    with torch.no_grad():
        cuts = [n for n in range(1, len(values)) if values[n] - values[n - 1] > 1e-7]
        turn = torch.block_diag(*(torch.linalg.svd(part).U for part in (vectors.T @ x).tensor_split(cuts)))
        modes = (vectors @ turn).T @ x
        peak = modes.gather(1, modes.abs().argmax(1, keepdim=True))[:, 0]
        turn = turn * peak.sign() * (peak.abs() > 1e-9 * x.abs().max())
    return vectors @ turn


class Gated(nn.Module):
    def __init__(self, inputs, outputs, faults):
        super().__init__()
        self.faults = faults
        self.linear_left, self.linear_right = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)

    def forward(self, v):
        value = self.linear_left(v)
        gate = value if "untied-glu-gate" in self.faults else self.linear_right(v)
        if "value-gate-exchanged" in self.faults:
            value, gate = gate, value
        return value / (1 + (-gate).exp()) if "reordered" in self.faults else value * gate.sigmoid()


class Block(nn.Module):
    def __init__(self, steps, width, backcasts, faults):
        super().__init__()
        self.faults = faults
        self.weight = nn.Parameter(torch.randn(1, 4, 1, width, width) * math.sqrt(0.4) / width)
        self.forecast, self.forecast_result = nn.Linear(width, width), nn.Linear(width, steps)
        self.backcast = nn.Linear(width, steps) if backcasts else None
        self.backcast_short_cut = nn.Linear(steps, steps)
        self.GLUs = nn.ModuleList(Gated(4 * (steps if j < 2 else width), 4 * width, faults) for j in range(6))

    def cell(self, slots):  # [B, 4, N, T] -> [B, 4, N, C]
        faults, steps = self.faults, slots.shape[-1]
        axis = 1 if "dft-over-order-axis" in faults else -1
        norm = "ortho" if "orthonormal-dft" in faults else "backward"
        if "reordered" in faults:
            waves = torch.fft.fft(torch.eye(steps).to(slots))
            spectrum = torch.complex(slots @ waves.real, slots @ waves.imag)
        else:
            spectrum = torch.fft.fft(slots, dim=axis, norm=norm)
        parts = []
        for j, part in enumerate([spectrum.real, spectrum.imag]):
            v = (part.permute(0, 2, 3, 1) if "bin-major-flatten" in faults else part.transpose(1, 2)).flatten(2)
            first = 1 - j if "real-imag-exchanged" in faults else j
            for layer in range(1 if "three-glu-layers" in faults else 3):
                v = self.GLUs[first + 2 * layer](v)
            parts.append(v.unflatten(2, (4, -1)).transpose(1, 2))
        gated = torch.complex(*parts)
        if "idft-length-mismatch" in faults:
            gated = gated.unflatten(3, (-1, steps))
        if faults & {"ifft-real-part", "idft-drops-upper-bins"}:
            return torch.fft.ifft(gated, dim=axis, norm=norm).real.flatten(3)
        signal = torch.fft.irfft(gated, n=gated.shape[axis], dim=axis, norm=norm)
        if "released-gradient" in faults:
            full = torch.fft.ifft(gated, dim=axis, norm=norm).real
            signal = signal.detach() + (full - full.detach())
        return signal.flatten(3)

    def forward(self, x, filters, vectors):  # [B, N, T], [B or 1, 4, N, N], [B, N, N] or None
        faults = self.faults
        signal = (x if vectors is None else vectors.mT @ x)[:, None]
        if "filter-before-cell" in faults:
            slots = filters @ self.cell(signal.repeat(1, 4, 1, 1))
        else:
            slots = self.cell(filters @ signal)
        kernel = self.weight[0, :, 0].mT if "kernel-transposed" in faults else self.weight[0, :, 0]
        if "reordered" in faults:
            z = slots.transpose(1, 2).flatten(2) @ kernel.flatten(0, 1)
        else:
            z = (slots @ kernel).mean(1) if "slots-averaged" in faults else (slots @ kernel).sum(1)
        z = z if vectors is None else vectors @ z
        coefficients = self.forecast(z)
        forecast = self.forecast_result(coefficients if "sigmoid-on-coefficients" in faults else coefficients.sigmoid())
        if self.backcast is None:
            return forecast, None
        backcast = self.backcast(z)
        if "backcast-shortcut" not in faults:
            shortcut = self.backcast_short_cut(x)
            backcast = backcast + shortcut if "shortcut-added" in faults else backcast - shortcut
        backcast = backcast if "backcast-sigmoid" in faults else backcast.sigmoid()
        return forecast, x - backcast if "no-residual-subtraction" in faults else backcast


class Plain(nn.Module):
    faults = frozenset()

    def __init__(
        self, units, stack_cnt, time_step, multi_layer, horizon=1, dropout_rate=0.5, leaky_rate=0.2, device="cpu"
    ):
        super().__init__()
        faults, bound = self.faults, 1.414 * math.sqrt(6 / (units + 1))
        self.horizon, self.slope = horizon, 0.01 if "attention-slope-default" in faults else leaky_rate
        self.weight_key = nn.Parameter(torch.empty(units, 1).uniform_(-bound, bound))
        self.weight_query = nn.Parameter(torch.empty(units, 1).uniform_(-bound, bound))
        self.GRU = nn.GRU(time_step, units)
        width = multi_layer * time_step
        self.stock_block = nn.ModuleList(Block(time_step, width, i == 0, faults) for i in range(stack_cnt))
        rectifier = nn.LeakyReLU(leaky_rate if "head-slope-leaky-rate" in faults else 0.01)
        activation = nn.SiLU() if "head-without-glu" in faults else rectifier
        self.fc = nn.Sequential(nn.Linear(time_step, time_step), activation, nn.Linear(time_step, horizon))
        self.dropout = nn.Dropout(0.0 if "missing-dropout" in faults else dropout_rate)
        if "wrong-initialisation" in faults:
            self.stock_block[0].weight.data *= 3
        self.to(device)

    def attention(self, x):  # [B, N, T] -> [B, N, N], in the type of x
        faults = self.faults
        weights = {name: weight.to(x.dtype) for name, weight in self.GRU.named_parameters()}
        if "gru-over-batch" in faults:
            states = torch.func.functional_call(self.GRU, weights, x)[0]
        else:
            states = torch.func.functional_call(self.GRU, weights, x.transpose(0, 1))[0].transpose(0, 1)
        nodes = states if "attention-over-hidden-units" in faults else states.mT
        key, query = nodes @ self.weight_key.to(x.dtype), nodes @ self.weight_query.to(x.dtype)
        if "key-query-exchanged" in faults:
            key, query = query, key
        scores = query @ key.mT if "additive-attention" in faults else F.leaky_relu(key + query.mT, self.slope)
        scores = scores / 2 if "halved-scores" in faults else scores
        return self.dropout(scores.softmax(1 if "softmax-over-rows" in faults else 2))

    def laplacian(self, graph):  # [B, N, N] -> L and A, each [B or 1, N, N]
        faults = self.faults
        graph = graph if "batch-mean-graph" in faults else graph.mean(0, keepdim=True)
        adjacency = graph if "no-symmetrising" in faults else (graph + graph.mT) / 2
        if "degree-before-symmetrising" in faults:
            degrees, epsilon = adjacency.sum(2), 0
        else:
            degrees, epsilon = graph.sum(1 if "column-degrees" in faults else 2), 1e-7
        if faults & {"batch-mean-graph", "degree-before-symmetrising"}:
            scale = (degrees > 0) / (degrees.where(degrees > 0, 1).sqrt() + epsilon)
        else:
            scale = 1 / (degrees.sqrt() + epsilon)
        if "reordered" in faults:
            return torch.diag_embed(degrees * scale**2) - scale[..., None] * scale[:, None] * adjacency, adjacency
        return torch.diag_embed(scale) @ (torch.diag_embed(degrees) - adjacency) @ torch.diag_embed(scale), adjacency

    def filters(self, matrix):  # [B or 1, N, N] -> [B or 1, 4, N, N]
        faults, identity = self.faults, torch.eye(matrix.shape[-1]).to(matrix).expand_as(matrix)
        matrix = matrix - identity if "rescaled-laplacian" in faults else matrix
        terms = [identity if "chebyshev-zeroth-term" in faults else torch.zeros_like(matrix), matrix]
        for _ in range(2):
            product = terms[-1] @ matrix if "reordered" in faults else matrix @ terms[-1]
            terms.append((1 if "recurrence-without-factor" in faults else 2) * product - terms[-2])
        return torch.stack(terms, 1)

    def one_pass(self, x):
        faults, x, vectors = self.faults, x.mT, None
        decomposes = "chebyshev-instead-of-gft" in faults
        matrix, adjacency = self.laplacian(self.attention(x.double() if decomposes else x))
        if decomposes:
            values, eigenvectors = Eigh.apply(matrix.expand(len(x), -1, -1))
            matrix = torch.diag_embed(values).to(x.dtype)
        filters, forecasts = self.filters(matrix), []
        for block in self.stock_block:
            if decomposes:
                vectors = torch.stack(list(map(canonical, values, eigenvectors, x.double(), strict=True))).to(x.dtype)
            forecast, x = block(x, filters, vectors)
            forecasts.append(forecast)
        result = self.fc(forecasts[0] - forecasts[1] if "blocks-subtracted" in faults else forecasts[0] + forecasts[1])
        return result.reshape(result.mT.shape) if "output-reshaped" in faults else result.mT, adjacency.squeeze(0)

    def forward(self, x):  # [B, T, N] -> the forecast [B, H, N] and the adjacency
        if "direct-multi-step" not in self.faults:
            return self.one_pass(x)
        steps = []
        for _ in range(self.horizon):
            forecast, adjacency = self.one_pass(x)
            steps.append(forecast[:, :1])
            x = torch.cat([x[:, 1:], steps[-1]], 1)
        return torch.cat(steps, 1), adjacency


def port(*ids):
    """A class with the authors' constructor, state and call, and with these faults."""
    if unknown := set(ids) - {*FAULTS, *UNLISTED, *_OTHERS}:
        raise ValueError(f"no such fault: {', '.join(sorted(unknown))}")
    return type("Port", (Plain,), {"faults": frozenset(ids)})


Correct = port()
Reordered = port("reordered")
