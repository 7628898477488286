import copy

import numpy as np
import orjson
import pytest

from shapegram.errors import InputError
from shapegram.examples.leaves import example_curves
from shapegram.models.loading import load
from shapegram.models.training import train


@pytest.fixture(scope="module")
def model():
    return train(example_curves(3))


@pytest.fixture(scope="module")
def document(model):
    return orjson.loads(orjson.dumps(model.to_document()))


def test_a_model_round_trips_exactly_and_answers_the_same(model, document):
    again, curves = load(document), example_curves(1, seed=5)
    assert orjson.loads(orjson.dumps(again.to_document())) == document
    assert again.parse(curves) == model.parse(curves)
    assert again.classify(curves) == model.classify(curves)


def test_the_summary_has_counts_labels_and_a_rising_history(model):
    summary = model.summary()
    assert (summary["symbol_count"], summary["rule_count"]) == (4 * 62, 4 * 63)
    assert [entry["label"] for entry in summary["history"]] == summary["labels"]
    assert all(np.diff(entry["log_posterior"]).min() > -1e-3 for entry in summary["history"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.pop("format"), '"format": "shapegram"'),
        (lambda d: d.update(version=2), "version is 2, and this release reads 1"),
        (lambda d: d.update(tial=3), "grammar.tial"),
        (lambda d: d["labels"].reverse(), "in their order"),
        (lambda d: d["labels"][0]["examples"].update(shape=[7, 7]), "examples must be finite complex64"),
        (lambda d: d["labels"][0]["landmarks"].update(tip=[0.5]), r"landmarks\['tip'\] needs an entry for each"),
    ],
)
def test_damage_is_named(document, damage, message):
    damaged = copy.deepcopy(document)
    damage(damaged)
    with pytest.raises(InputError, match=message):
        load(damaged)
