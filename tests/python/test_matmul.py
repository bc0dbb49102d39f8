import numpy as np

from cases import case, check, check_sums, known, table
from graphs import noise


def matmul(left, right, **options):
    return case("MatMul", noise(*left), noise(*right, seed=1), **options)


def gemm(m, n, k, addend, **options):
    a = noise(k, m) if options.get("transA") else noise(m, k)
    b = noise(n, k, seed=1) if options.get("transB") else noise(k, n, seed=1)
    return case("Gemm", a, b, *([] if addend is None else [noise(*addend, seed=2)]), **options)


@table(
    *(
        matmul((m, k), (k, n), at=13)
        for m in (1, 5, 6, 13)
        for n in (1, 7, 16, 33)
        for k in (1, 19)
    ),
    matmul((1, 4099), (4099, 3)),
    matmul((7, 1031), (1031, 37)),
    matmul((301, 9), (9, 531)),
)
def test_matmul_is_right_at_any_size(row):
    check_sums(row, terms=row.operands[0].shape[-1])


@table(
    matmul((3, 5, 7), (3, 7, 9)),
    matmul((3, 5, 7), (7, 9)),
    matmul((5, 7), (3, 7, 9)),
    matmul((1, 5, 7), (3, 7, 9)),
    matmul((2, 3, 5, 7), (1, 1, 7, 17)),
    matmul((2, 1, 5, 7), (3, 7, 9)),
    matmul((2, 1, 3, 5, 7), (1, 4, 1, 7, 2)),
    matmul((5, 7), (1, 1, 7, 9)),
    matmul((7,), (7,)),
    matmul((7,), (7, 9)),
    matmul((5, 7), (7,)),
    matmul((7,), (2, 3, 7, 9)),
    matmul((2, 3, 5, 7), (7,)),
)
def test_matmul_broadcasts_like_numpy(row):
    check_sums(row, terms=row.operands[0].shape[-1])


@table(
    *(gemm(5, 19, 7, (19,), transA=a, transB=b) for a in (0, 1) for b in (0, 1)),
    *(gemm(5, 19, 7, shape) for shape in [(), (1,), (1, 1), (1, 19), (5, 1), (5, 19)]),
    gemm(7, 7, 7, (7, 1)),
    gemm(5, 19, 7, None, since=11),
    gemm(5, 19, 7, None, alpha=-0.3, beta=2.0, since=11),
    gemm(5, 19, 7, (19,), alpha=0.3, beta=-1.7),
    gemm(5, 19, 7, (5, 19), alpha=-2.0, beta=0.5, transA=1, transB=1),
    gemm(5, 19, 7, (19,), beta=0.0),
    gemm(1, 101, 259, (101,), transB=1),
)
def test_gemm_transposes_scales_and_adds(row):
    check_sums(row, terms=row.operands[0].shape[0 if row.attributes.get("transA") else 1] + 1)


@table(
    matmul((0, 3), (3, 4), oracle=known(np.zeros((0, 4), np.float32))),
    matmul((2, 3), (3, 0), oracle=known(np.zeros((2, 0), np.float32))),
    matmul((2, 0), (0, 4), oracle=known(np.zeros((2, 4), np.float32))),
    matmul((0, 2, 3), (3, 4), oracle=known(np.zeros((0, 2, 4), np.float32))),
    gemm(1, 4, 0, (1, 4), oracle=known(noise(1, 4, seed=2))),
)
def test_an_empty_sum_is_zero(row):
    check(row)


@table(
    *(
        case(
            "MatMul",
            noise(5, 7, low=-99, high=99, dtype=dtype),
            noise(7, 3, low=-99, high=99, dtype=dtype),
            since=9,
        )
        for dtype in (np.int32, np.int64)
    )
)
def test_integer_matmul_is_exact(row):
    check(row)
