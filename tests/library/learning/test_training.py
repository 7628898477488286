from dataclasses import replace

import numpy as np
import pytest

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve
from shapegram.learning import label_training
from shapegram.learning.label_training import train_label
from shapegram.learning.training_options import TrainingOptions
from shapegram.models.training import train
from tests.library.checkpoints import Crash, Memory
from tests.library.made_up import blob, in_mirror, wave

OTHER_LOBES = (0, 0.05, 0.1, 0.05, 0.2)
OPTIONS = [
    {"structure": "several"},
    {"structure": "all", "segments": 6},
    {"structure": "natural"},
    {"structure": "optimal"},
    {"midpoints": 2},
    {"copies": 2},
    {"components": 2},
    {"midpoint_family": "watson"},
    {"midpoint_family": "parzen"},
    {"sampling": "optimal"},
    {"banded": False},
    {"resolution": 300},
    {"rounds": 0},
]


def likelihood(model, curves, **options):
    return np.mean([found["log_likelihood"] for found in model.parse(curves, **options)])


def small(**options):
    return {"resolution": 32, "segments": 16, "rounds": 4} | options


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_each_option_learns_the_shape(options, closed):
    rng = np.random.default_rng(0)
    make, unlike = (blob, blob(rng, lobes=OTHER_LOBES)) if closed else (wave, wave(rng, turns=3))
    model = train([make(rng) for _ in range(5)], **small(**options))
    assert likelihood(model, [make(rng)]) > likelihood(model, [unlike]) + 15
    assert [curve.closed for curve in model.sample(1)] == [closed]


@pytest.mark.parametrize("options", [{"components": 2}, {"midpoints": 3}, {"copies": 2}, {"midpoint_family": "parzen"}])
def test_richer_grammars_explain_a_label_of_two_kinds_better(options):
    rng = np.random.default_rng(0)
    curves = [blob(rng, lobes=lobes, noise=0.005) for lobes in [(0, 0.25, 0.2, 0.1), OTHER_LOBES] * 12]
    common = {"midpoint_family": "watson", "rounds": 10}
    plain, rich = (train(curves[:16], **small(**common | extra)) for extra in ({}, options))
    assert likelihood(rich, curves[16:]) > likelihood(plain, curves[16:]) + 2


def test_a_sparsifying_prior_prunes_dead_rules():
    rng = np.random.default_rng(0)
    curves = [blob(rng) for _ in range(12)]
    full, sparse = (train(curves[:8], **small(structure="all", segments=8, sparsity=s)) for s in (0, 0.9))
    assert sparse.grammar.rule_count < full.grammar.rule_count / 3
    assert likelihood(sparse, curves[8:]) > likelihood(full, curves[8:]) - 5


@pytest.mark.parametrize("step", [1, -1])
def test_a_given_decomposition_is_found_again_in_the_parse(step):
    curve = Curve(blob(np.random.default_rng(0)).points[::step])
    model = train([curve], structure="given", decomposition=[(20, 70, 20), (70, 180, 20)])
    halves = model.parse([curve])[0]["tree"]["children"]
    longer = max(halves, key=lambda half: (half["end"] - half["start"]) % 200)
    ends = [longer["start"], longer["children"][0]["end"], longer["end"]]
    np.testing.assert_allclose(ends, [70, 180, 20], atol=4)


def test_the_data_decides_whether_handedness_matters():
    rng = np.random.default_rng(0)
    rights, lefts = [blob(rng, label="b") for _ in range(7)], [in_mirror(blob(rng, label="d")) for _ in range(7)]
    handed = train(rights[1:] + lefts[1:])
    assert [(r["label"], r["mirrored"]) for r in handed.classify([rights[0], lefts[0]])] == [
        ("b", False),
        ("d", False),
    ]
    either = train([replace(curve, label=None) for curve in rights[1:] + lefts[1:]])
    first, second = either.parse([rights[0], in_mirror(rights[0])])
    assert first["mirrored"] != second["mirrored"]
    assert first["log_likelihood"] == pytest.approx(second["log_likelihood"], abs=0.5)


def test_a_symmetric_label_keeps_its_left_and_right():
    rng = np.random.default_rng(0)
    curves = [blob(rng, lobes=(0, 0, 0.25)) for _ in range(30)]
    assert not any(found["mirrored"] for found in train(curves[:15]).parse(curves[15:]))


@pytest.mark.parametrize(("mirror", "expected"), [("yes", True), ("no", False)])
def test_an_option_forces_it(mirror, expected):
    curve = blob(np.random.default_rng(0))
    assert train([curve], **small(mirror=mirror)).parse([in_mirror(curve)])[0]["mirrored"] is expected


@pytest.mark.parametrize("points", [[[0, 0], [4, 0], [4, 2], [0, 2]], [[0, 0], [1, 0], [2, 0]]])
def test_a_bare_polygon_trains_and_parses(points):
    model = train([Curve(points)])
    assert likelihood(model, [Curve(points)]) > likelihood(model, [blob(np.random.default_rng(0))])


def test_curves_without_a_label_among_labelled_ones_form_their_own():
    rng = np.random.default_rng(0)
    model = train([blob(rng, label="a"), blob(rng, lobes=OTHER_LOBES)], **small())
    assert model.summary()["labels"] == ["(unlabelled)", "a"]


def test_what_cannot_be_trained_is_refused_with_the_reason():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="1 curves are closed and 1 open"):
        train([blob(rng), wave(rng)])
    with pytest.raises(InputError, match="no curves"):
        train([])
    with pytest.raises(LimitError, match="the limit is 50,000"):
        train([blob(rng)], structure="all", segments=30, copies=3)


def test_training_resumes_from_a_checkpoint_to_the_same_result(monkeypatch):
    monkeypatch.setattr(label_training, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    rng, memory, rounds = np.random.default_rng(0), Memory(), []
    curves = [blob(rng) for _ in range(10)]

    def crash_once(fraction, message, log_likelihood=None):
        rounds.extend([message] * (log_likelihood is not None))
        if log_likelihood is not None and len(rounds) == 2:
            raise Crash

    with pytest.raises(Crash):
        train_label(curves, TrainingOptions(**small()), crash_once, memory)
    resumed = train_label(curves, TrainingOptions(**small()), crash_once, memory)
    assert rounds == [f"round {number} of EM" for number in (1, 2, 3, 4)]
    monkeypatch.setenv("SHAPEGRAM_THREADS", "1")
    assert resumed == train_label(curves, TrainingOptions(**small()))
