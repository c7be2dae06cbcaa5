"""Vectors in kernels give NumPy's results."""

import numpy as np
import pytest

from hideseek_env.policy_kit import Kernel, KernelArgs, lanes


@Kernel
def compute(given):
    a, b = lanes.load(given.a, 1, 8), lanes.load(given.b, 1, 8)
    mixed = a * b - a
    mixed += 3
    lanes.store(given.mixed, 0, lanes.where(lanes.from_bits(0b11011001) & (a != b), mixed, 7))
    lanes.store(given.ratios, 0, lanes.convert(a, np.float64) / lanes.repeat(3.0, a))
    given.sets[0], given.sets[1] = lanes.to_bits(a < b), lanes.to_bits(a <= b)
    given.sets[2], given.sets[3] = lanes.to_bits(a >= b), lanes.to_bits((a > b) | (a == 5))
    return lanes.greatest(a), lanes.item(a, 6), lanes.count(a)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float32])
def test_lanes_agree_with_numpy(dtype):
    given = KernelArgs(
        a=np.array([127, -100, 5, 0, 90, -3, 17, 64, -1]).astype(dtype),
        b=np.array([0, 100, 6, 0, -90, -3, 2, 65, -2]).astype(dtype),
        mixed=np.zeros(8, dtype),
        ratios=np.zeros(8),
        sets=np.zeros(4, np.int64),
    )
    a, b = given.a[1:], given.b[1:]
    assert compute(given) == (a.max(), a[6], 8)
    chosen = np.array([1, 0, 0, 1, 1, 0, 1, 1], bool) & (a != b)
    np.testing.assert_array_equal(given.mixed, np.where(chosen, a * b - a + 3, 7))
    np.testing.assert_array_equal(given.ratios, a.astype(float) / 3)
    masks = [a < b, a <= b, a >= b, (a > b) | (a == 5)]
    np.testing.assert_array_equal(given.sets, np.packbits(masks, axis=1, bitorder="little").ravel())


def test_the_bits_of_each_lane_are_counted():
    @Kernel
    def count(array):
        lanes.store(array, 0, lanes.count_bits(lanes.load(array, 0, 4)))

    count(array := np.array([0, 255, 6, 128, 9], np.uint8))
    assert array.tolist() == [0, 8, 2, 1, 9]
