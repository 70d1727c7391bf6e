"""Chooses the neurons that the query encoder keeps, and has them stand in for the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch

from harkback.benchmarks.layers import PRECISION, Layers

_STEP, _DAMPING = 32, 1e-3


class _Watched(Layers):
    def __init__(self, source: Path, weights: Mapping[str, Any]) -> None:
        super().__init__(source)
        self.weights = {name: value.to(PRECISION, copy=True) for name, value in weights.items()}
        self.weights["embeddings.norm.weight"].requires_grad_()
        self.mlps: dict[str, tuple[Any, Any]] = {}
        """The neurons and the output of each, in the last run."""

    def _linear(self, hidden: Any, name: str) -> Any:
        output = super()._linear(hidden, name)
        if name.endswith("mlp.Wo"):
            self.mlps[name.removesuffix(".Wo")] = hidden, output
        return output


def prune(
    source: Path, weights: Mapping[str, Any], batches: Iterable[Any], neurons: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The weights with this many neurons in all MLPs together, and the neurons that each MLP has kept."""
    moments = _moments(_Watched(source, weights), batches)
    removals = {name: _removals(weights[f"{name}.Wo.weight"].float(), *pair) for name, pair in moments.items()}
    costs = torch.cat([cost for _, cost in removals.values()])
    least = costs.topk(neurons // _STEP).values[-1]
    pruned, kept = dict(weights), {}
    for name, (order, cost) in removals.items():
        seen, outward = moments[name][0], weights[f"{name}.Wo.weight"].double()
        kept[name] = its = order[cost >= least].flatten().sort().values
        pruned[f"{name}.Wi.weight"] = weights[f"{name}.Wi.weight"][torch.cat([its, its + len(seen)])]
        pruned[f"{name}.Wo.weight"] = torch.linalg.solve(seen[its][:, its], seen[its] @ outward.T).T
    return pruned, kept


def _moments(layers: _Watched, batches: Iterable[Any]) -> dict[str, tuple[Any, Any]]:
    """For each MLP, the second moments of its neurons, and of how its output moves the text's vector.

    A token counts for as much as it moves the vector.
    """
    seen: dict[str, Any] = defaultdict(float)
    moved: dict[str, Any] = defaultdict(float)
    for ids in batches:
        vectors = layers.vectors(ids)
        slopes = torch.autograd.grad(vectors, [output for _, output in layers.mlps.values()], torch.randn_like(vectors))
        for (name, (neurons, _)), slope in zip(layers.mlps.items(), slopes, strict=True):
            slope = slope.flatten(0, 1).float()
            weighed = neurons.detach().flatten(0, 1) * slope.norm(dim=1, keepdim=True)
            seen[name] += weighed.float().T @ weighed.float()
            moved[name] += slope.T @ slope
    return {
        name: ((its + torch.diag(its.diag() * _DAMPING + 1e-8)).double(), moved[name] / moved[name].trace())
        for name, its in seen.items()
    }


def _removals(outward: Any, seen: Any, moved: Any) -> tuple[Any, Any]:
    """Groups of neurons, from the least missed to the most, and what each costs once the rest have made up for it."""
    inverse, left = torch.linalg.inv(seen), torch.arange(len(seen))
    outward, groups, costs = outward.double(), [], []
    while len(left):
        cost = (outward * (moved.double() @ outward)).sum(dim=0) / inverse.diag()
        gone, rest = cost.argsort().split([_STEP, len(left) - _STEP])
        groups.append(left[gone])
        costs.append(cost[gone].sum())
        shares = torch.linalg.solve(inverse[gone][:, gone], inverse[gone][:, rest])
        outward = outward[:, rest] - outward[:, gone] @ shares
        inverse, left = inverse[rest][:, rest] - inverse[rest][:, gone] @ shares, left[rest]
    return torch.stack(groups), torch.stack(costs).cummax(0).values
