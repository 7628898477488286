import pytest

from shapegram.examples.outlines import example_curves
from shapegram.learning.training import train


@pytest.fixture(scope="package")
def leaves():
    return train(example_curves(8, seed=0))


@pytest.fixture(scope="package")
def unseen():
    return example_curves(3, seed=1)
