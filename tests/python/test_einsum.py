"""Einsum and Det. The operands are small whole numbers, so that every sum is exact."""

import numpy as np
import pytest

import muntin
from cases import case, check, known, table
from graphs import noise, single, weight


def einsum(equation, *shapes, dtype=np.float32):
    operands = [
        np.floor(noise(*shape, seed=seed, low=-4, high=5)).astype(dtype)
        for seed, shape in enumerate(shapes)
    ]
    expected = np.einsum(equation, *operands)
    return case("Einsum", *operands, equation=equation, at=12, oracle=known(expected))


@table(
    einsum("bhqd,bhkd->bhqk", (2, 3, 4, 5), (2, 3, 6, 5)),
    einsum("bqhd,hdm->bqm", (2, 3, 4, 5), (4, 5, 6)),
    einsum("abc,dcbe->eda", (2, 3, 4), (5, 4, 3, 2), dtype=np.int64),
    einsum("ij,jk,kl,l", (2, 3), (3, 4), (4, 5), (5,)),
    einsum("bi,bi,bi->b", (2, 3), (2, 3), (2, 3)),
    einsum("ba,Ac", (2, 3), (4, 5)),
    einsum("ij,kl->i", (2, 3), (4, 5)),
    einsum("iji,jjj->", (2, 3, 2), (3, 3, 3)),
    einsum("ii->i", (4, 4)),
    einsum(" ...ij, j... -> i... ", (2, 1, 3, 4), (4, 5)),
    einsum("i...", (2, 3, 4)),
    einsum(",i", (), (3,)),
    einsum("ijk,jk->i", (2, 1, 4), (3, 1)),
    einsum("ij,jk", (2, 0), (0, 3)),
    einsum("bij,jk", (0, 2, 3), (3, 4)),
)
def test_einsum_is_numpys(row):
    check(row)


def test_a_contraction_is_one_matmul_with_no_reference():
    model, _ = single("Einsum", [noise(2, 3, 4, 5), weight(noise(4, 5, 6))], equation="bqhd,hdm")
    steps = muntin.Session(model).plan().steps
    assert [step.operation for step in steps].count("MatMul") == 1
    assert all(step.kernel != "ReferenceKernel" for step in steps)


@pytest.mark.parametrize("shape", [(2, 3, 5, 5), (1, 1), (2, 0, 0), (0, 2, 2)], ids=str)
def test_a_determinant_is_numpys(shape):
    x = np.floor(noise(*shape, low=-2, high=3))
    x[..., :1, :1] = 0  # So that rows have to be exchanged.
    # It is a whole number, which float64 misses by far less than this.
    check(case("Det", x, at=11), 1e-9, [np.round(np.linalg.det(x))])
