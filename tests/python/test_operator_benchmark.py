"""The nodes of bench/operators.py, whose sizes make threads and cache blocks take part."""

import pytest

import muntin
from operator_cases import FAMILIES
from operators import agrees, open_peer

CASES = [case for family in FAMILIES for case in family()]

#: Their plain references are typed loops, which docs/operators.md lists.
ON_REFERENCES = {
    "AffineGrid",
    "Compress",
    "Hardmax",
    "NonZero",
    "OneHot",
    "Range",
    "Trilu",
    "Unique",
}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_case_runs_on_kernels_with_the_same_bits_on_any_threads(case):
    file, feeds = case.build()
    model = muntin.Model(file)
    expected = open_peer(file, feeds, 1)()
    for isa in muntin.isas():
        alone, team = (muntin.Session(model, isa=isa, threads=count) for count in (1, 3))
        results = zip(alone.run(feeds).values(), team.run(feeds).values(), expected, strict=True)
        for result, threaded, wanted in results:
            assert agrees(case, result, wanted), isa
            assert threaded.tobytes() == result.tobytes(), isa
    uses_reference = any(step.kernel == "ReferenceKernel" for step in alone.plan().steps)
    assert uses_reference == (case.operator in ON_REFERENCES)
