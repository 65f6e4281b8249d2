"""Compiled code does what the same function does in Python."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cogmaps.compiled.bundles import Bundle, Flags2, Floats3, Ints, opener
from cogmaps.compiled.jit import inner
from cogmaps.compiled.program import standalone
from cogmaps.compiled.routines import Routine


def visit(start, stop, step, out):
    for index in range(stop):
        out[0] = 3 * out[0] + index
    for index in range(start, stop):
        for other in range(index, start, -2):
            out[1] += other
        if index == step:
            break
    else:
        out[2] = -1
    span = range(start, stop)
    for _ in range(2):  # a range that is kept starts afresh
        for index in span:
            out[3] += index + len(span)
    for index in range(start, stop, step):
        out[-1] = 3 * out[-1] + index


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(-6, 6), st.integers(-6, 6), st.sampled_from([-3, -1, 1, 2]))
def test_ranges_of_every_direction(start, stop, step):
    ours, expected = np.zeros((2, 5), np.int64)
    standalone(visit)(start, stop, step, ours)
    visit(start, stop, step, expected)
    assert ours.tolist() == expected.tolist()


class Arrays(Bundle):
    numbers: Floats3
    flags: Flags2
    counts: Ints


open_arrays = opener(Arrays)


def shuffle(arrays, i, j):
    arrays.numbers[i, j, -1] = arrays.numbers[-2, i, j] + arrays.numbers[j][i, 0] + arrays.numbers.size
    arrays.flags[i, j] = not arrays.flags[j, -1]
    arrays.counts[j] = arrays.numbers[i, 1, j] + arrays.flags[i, j]
    arrays.numbers[:, j, i][i] = arrays.counts[i]


def test_elements_of_a_bundle_from_either_end(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # the cache does not follow changes to this file
    compiled_shuffle = inner(shuffle)

    @Routine
    def routine(address, i, j):
        compiled_shuffle(open_arrays(address), i, j)

    def fresh():
        rng = np.random.default_rng(0)
        return Arrays(
            numbers=rng.normal(0, 9, (3, 4, 5)), flags=rng.random((3, 7)) < 0.5, counts=np.arange(6)
        )

    for i, j in np.ndindex(6, 6):
        ours, expected = fresh(), fresh()
        routine(ours, i - 3, j - 3)
        shuffle(expected, i - 3, j - 3)
        for name in ("numbers", "flags", "counts"):
            assert np.array_equal(getattr(ours, name), getattr(expected, name))
