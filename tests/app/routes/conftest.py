import pytest

from benchmarks.harness.calls import example_curves, train


@pytest.fixture(scope="package")
def http(stack):
    return stack.http


@pytest.fixture(scope="package")
def leaves(http):
    return example_curves(http)


@pytest.fixture(scope="package")
def grammar(http, leaves):
    """The URL of a grammar that was trained on the leaves."""
    return f"/v1/grammars/{train(http, leaves, name='leaves')}"


@pytest.fixture(scope="package")
def photograph(http):
    return http.get("/v1/examples/photograph").content
