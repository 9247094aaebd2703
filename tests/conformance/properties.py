"""For results that are not unique: functions of them that are.

Each takes the results and the sample's arguments, all in PyTorch.
"""

import torch


def _unset(result, *_, **__):
    return [torch.zeros_like(result), result.stride() if result.numel() > 1 else ()]


def _coin_tosses(result, chances, **_):
    is_possible = ((result == 0) & (chances < 1)) | ((result == 1) & (chances > 0))
    return [torch.zeros_like(result), is_possible]


def _draws(result, weights, num_samples, replacement=False, **_):
    repeats = result.sort().values.diff() == 0
    return [weights.gather(-1, result) > 0, replacement or not repeats.any()]


def _picked(dim_place, default_dim=-1):
    """Among equal elements any may be named, but none twice."""

    def invariants(result, values, *arguments, **keywords):
        if isinstance(result, torch.Tensor):
            return result
        dim = arguments[dim_place] if len(arguments) > dim_place else keywords.get("dim")
        dim = default_dim if dim is None else dim
        found, places = (r.unsqueeze(dim) if r.ndim < values.ndim else r for r in result)
        named = values.gather(dim, places)
        is_distinct = places.ndim == 0 or bool(places.sort(dim).values.diff(dim=dim).all())
        if len(arguments) > 3 and not arguments[3]:
            found, named = found.sort(dim).values, named.sort(dim).values
        return [found, named, is_distinct, result[0].shape, result[1].shape]

    return invariants


def _order(result, values, *arguments, **keywords):
    """Unless it is stable, a sort may put equal elements in any order."""
    if keywords.get("stable"):
        return result
    places = result if isinstance(result, torch.Tensor) else result[1]
    dim = arguments[0] if arguments else keywords.get("dim", -1)
    return [
        result[:-1] if places is not result else (),
        values.gather(dim, places),
        places.sort(dim)[0],
    ]


def sum_over_ties(grad, values):
    """Half precision has many equal values, of which any may get the gradient."""
    groups = values.flatten().double().unique(return_inverse=True)[1]
    return torch.zeros_like(groups).double().index_add(0, groups, grad.flatten().double())


def _eigenvectors(result, *_, **__):
    values, vectors = result
    return [values, (vectors * values.unsqueeze(-2)) @ vectors.mH, vectors.mH @ vectors]


def _singular_vectors(result, *_, **__):
    left, values, right = result
    rank = values.shape[-1]
    product = (left[..., :rank] * values.unsqueeze(-2)) @ right[..., :rank, :]
    return [values, product, left.mH @ left, right @ right.mH]


INVARIANTS = {
    "empty": _unset,
    "empty_like": _unset,
    "new_empty": _unset,
    "bernoulli": _coin_tosses,
    "multinomial": _draws,
    "sort": _order,
    "argsort": _order,
    "topk": _picked(1),
    "kthvalue": _picked(1),
    "median": _picked(0),
    "linalg.eigh": _eigenvectors,
    "linalg.svd": _singular_vectors,
}
