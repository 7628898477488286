import pytest

from shapegram.examples.leaves import example_curves
from shapegram.models.training import train


@pytest.fixture(scope="package")
def leaves():
    return train(example_curves(8, seed=0))


@pytest.fixture(scope="package")
def unseen():
    return example_curves(3, seed=1)
