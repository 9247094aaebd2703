import math

import pytest
import torch

import rushlight
from ops.oracle import agree, ours, theirs, threads

DTYPES = [torch.float32, torch.float64, torch.complex64, torch.complex128]
# Plain loops, one call of LAPACK, and panels on threads.
ORDERS = [1, 5, 13, 70, 261]


def matrices(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


def well_conditioned(*batch, order, dtype):
    """Its singular values run from 1/2 to 2, and its LU factorisation needs pivots."""
    return torch.linalg.qr(matrices(*batch, order, order, dtype=dtype)).Q * torch.logspace(
        -1, 1, order, 2
    )


def tolerances(dtype, order):
    """Backward stability bounds the error by a small multiple of order times epsilon."""
    return dict.fromkeys(("rtol", "atol"), 20 * order * torch.finfo(dtype).eps)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_systems(dtype, order):
    def code(lib, a, b):
        linalg, definite = lib.linalg, a @ a.mH
        factor = linalg.cholesky(definite)
        return [
            *(linalg.inv(a), linalg.det(a), linalg.solve(a, b), linalg.solve(a[0], b[:, 0])),
            *(linalg.solve(a, b.mT, left=False), factor, linalg.cholesky(definite, upper=True)),
            linalg.solve_triangular(factor, b, upper=False),
        ]

    a, b = well_conditioned(2, order=order, dtype=dtype), matrices(order, 150, dtype=dtype)
    agree(code, a, b, **tolerances(dtype, order))


@pytest.mark.parametrize("shape", [(4, 4), (3, 9, 5), (3, 5, 9), (300, 210), (210, 300)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_decompositions(dtype, shape):
    def qr(lib, a, mode):
        """The phase of a column of Q is arbitrary."""
        q, r = lib.linalg.qr(a, mode)
        return q @ r, q.mH @ q, r.abs()

    def code(lib, a):
        u, s, vh = lib.linalg.svd(a, full_matrices=False)
        whole_u, _, whole_vh = lib.linalg.svd(a)
        values, vectors = lib.linalg.eigh(a @ a.mH)
        return [
            *(s, (u * s.unsqueeze(-2)) @ vh, whole_u @ whole_u.mH, whole_vh @ whole_vh.mH),
            *(values, (vectors * values.unsqueeze(-2)) @ vectors.mH),
            *(lib.linalg.svdvals(a), lib.linalg.eigvalsh(a @ a.mH, "U")),
            *(qr(lib, a, "reduced"), qr(lib, a, "complete"), lib.linalg.qr(a, "r").R.abs()),
        ]

    agree(
        code, matrices(*shape, dtype=dtype) / math.sqrt(max(shape)), **tolerances(dtype, max(shape))
    )


def test_results_do_not_depend_on_threads():
    def results(count):
        with threads(count):
            return theirs(
                [
                    (
                        rushlight.linalg.inv(a),
                        rushlight.linalg.cholesky(a @ a.mT),
                        rushlight.linalg.qr(a),
                    )
                    for a in inputs
                ]
            )

    inputs = [ours(matrices(400, 400)), ours(matrices(900, 6, 6))]
    torch.testing.assert_close(results(1), results(3), rtol=0, atol=0)


LOSSES = {
    "inv": lambda linalg, a: linalg.inv(a[..., :3, :3]),
    "det": lambda linalg, a: linalg.det(a[..., :3, :3]),
    "solve": lambda linalg, a: linalg.solve(a[..., :3, :3], a[0, :3]),
    "solve_right": lambda linalg, a: linalg.solve(a[..., :3, :3], a[0, :, :3], left=False),
    "cholesky": lambda linalg, a: linalg.cholesky(a[:, :3] @ a[:, :3].mH),
    "cholesky_upper": lambda linalg, a: linalg.cholesky(a[:, :3] @ a[:, :3].mH, upper=True),
    "q": lambda linalg, a: linalg.qr(a).Q,
    "r": lambda linalg, a: linalg.qr(a).R,
    "eigvalsh": lambda linalg, a: linalg.eigvalsh(a @ a.mH),
    "eigenvalues": lambda linalg, a: linalg.eigh(a @ a.mH).eigenvalues,
    "eigenvectors": lambda linalg, a: linalg.eigh(a[:, :3] @ a[:, :3].mH).eigenvectors.abs(),
    "svdvals": lambda linalg, a: linalg.svdvals(a),
    "s": lambda linalg, a: linalg.svd(a).S,
    "u": lambda linalg, a: linalg.svd(a).U[..., :3].abs(),
    "vh": lambda linalg, a: linalg.svd(a, False).Vh.abs(),
    "polar": lambda linalg, a: (parts := linalg.svd(a, False)).U @ parts.Vh,
}


@pytest.mark.parametrize("shape", [(2, 3, 3), (2, 5, 3), (2, 3, 5)])
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("name", LOSSES)
def test_first_and_second_derivatives(name, dtype, shape):
    def derivative(lib, result, a):
        weights = lib.arange(result.numel(), dtype=lib.float64).cos().view(result.shape)
        return lib.autograd.grad((result + weights).abs().square().sum(), a, create_graph=True)[0]

    def code(lib, a):
        first = derivative(lib, LOSSES[name](lib.linalg, a), a)
        return [first, derivative(lib, first, a)]

    agree(code, matrices(*shape, dtype=dtype).requires_grad_(), exact=False)


def test_the_gradient_of_a_singular_determinant_is_its_cofactors():
    a = rushlight.tensor([[1.0, 2.0], [2.0, 4.0]], requires_grad=True)
    rushlight.linalg.det(a).backward()
    torch.testing.assert_close(theirs(a.grad), torch.tensor([[4.0, -2.0], [-2.0, 1.0]]))


@pytest.mark.parametrize("order", [3, 40, 230])
def test_failures_name_the_first_bad_matrix(order):
    a = rushlight.eye(order).expand(4, order, order).clone()
    a[2:, -1, -1] = 0
    linalg = rushlight.linalg
    for call in (linalg.inv, linalg.cholesky, lambda a: linalg.solve(a, a)):
        with pytest.raises(linalg.LinAlgError, match=rf"Batch element 2.* {order} "):
            call(a)
    for bad in (math.nan, -math.inf):
        a[1, 1, 1] = bad
        for call in (linalg.cholesky, linalg.svd, linalg.svdvals):
            with pytest.raises(linalg.LinAlgError, match="Batch element 1"):
                call(a)


def test_matrix_rank_takes_the_older_arguments():
    a = rushlight.tensor([[1.0, 0, 0], [0, -0.1, 0], [0, 0, 0]])
    assert rushlight.matrix_rank(a).item() == 2
    assert rushlight.matrix_rank(a, tol=0.5).item() == 1
    assert rushlight.matrix_rank(a, 0.01, symmetric=True).item() == 2
