import numpy as np
import pytest

from benchmarks.arms import armed, arms_of, necklace, seen_and_unseen
from shapegram.examples.hand_built import hand
from shapegram.examples.leaves import example_curves
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.grammar.derivations import derive
from shapegram.grammar.rules import END, START, SYMBOL
from shapegram.models.loading import load
from shapegram.models.shape_model import model_of
from shapegram.models.training import train

# The time is ample, so that a slow machine gives the same grammar.
SEARCH = {"structure": "search", "search_seconds": 3600}


def log_likelihoods(model, curves, **options):
    return np.array([one["log_likelihood"] for one in model.parse(curves, **options)])


def test_a_dozen_nine_armed_shapes_teach_every_combination_of_arms():
    rng = np.random.default_rng(9)
    seen, unseen = seen_and_unseen(9, rng)
    curves, strangers = ([armed(arms, rng) for arms in some] for some in (seen, unseen[:8]))
    assert [necklace(arms_of(curve)) for curve in curves] == [necklace(arms) for arms in seen]
    default, searched = train(curves), train(curves, **SEARCH)
    assert searched.grammar.rule_count <= default.grammar.rule_count / 2
    assert (
        log_likelihoods(searched, strangers, resolution=64).mean()
        > log_likelihoods(default, strangers, resolution=64).mean()
    )
    assert len({necklace(arms_of(sample)) for sample in searched.sample(40)} & set(unseen)) >= 8
    (report,) = load(searched.to_document()).report["structure"]
    assert report["finished"]
    assert report["shared_parts"]
    assert {move["move"] for move in report["moves"]} & {"replace", "merge"}
    assert report["description_bits"] < report["first_description_bits"]


@pytest.fixture(scope="module")
def hands():
    grammar, rng = hand(), np.random.default_rng(0)
    samples = [derive(grammar, rng) for _ in range(40)]
    curves = [Curve(as_pairs(z)) for z, _ in samples]
    return train(curves[:20], **SEARCH, sampling="vertices"), samples[20:], curves[20:]


def spans_by_symbol(derivation, points):
    found = {}
    for symbol, start, end in derivation.nodes[:, (SYMBOL, START, END)].tolist():
        found.setdefault(symbol, set()).add((start % points, end % points))
    return found


def test_the_hand_s_one_finger_is_recovered(hands):
    model, samples, _ = hands
    finger, agreed = hand().symbols.index("finger"), 0
    for z, truth in samples:
        fingers = spans_by_symbol(truth, len(z))[finger]
        parsed = spans_by_symbol(model.label_models[0].parser.best(z)[1], len(z))
        agreed += any(fingers <= spans and len(spans) <= 5 for spans in parsed.values())
    assert agreed >= 0.8 * len(samples)


def test_the_hand_s_thumb_is_recovered_as_optional(hands):
    model, samples, curves = hands
    thumb = hand().symbols.index("thumb.1")
    # The reader counts the wrist as one more arm.
    assert [len(arms_of(curve)) - 5 for curve in curves] == [thumb in truth.nodes[:, SYMBOL] for _, truth in samples]
    thumbs = np.array([len(arms_of(sample)) - 5 for sample in model.sample(60)])
    assert (thumbs == 0).mean() > 0.2
    assert (thumbs == 1).mean() > 0.4


def test_the_searched_hand_comes_close_to_the_true_cross_entropy(hands):
    model, _, curves = hands
    found, true = (log_likelihoods(one, curves, sampling="vertices").mean() for one in (model, model_of(hand())))
    assert found == pytest.approx(true, rel=0.05)


def test_searched_labels_classify_and_parse_when_the_time_runs_out():
    curves = [curve for curve in example_curves(3) if curve.label in ("maple", "willow")]
    model = train(curves, structure="search", search_seconds=1e-3)
    assert [report["finished"] for report in model.report["structure"]] == [False, False]
    assert [one["label"] for one in model.parse(curves)] == [curve.label for curve in curves]


@pytest.mark.parametrize(
    ("points", "closed"),
    [([[0, 0], [1, 0]], False), ([[0, 0], [1, 1], [2, 0], [4, 3]], False), ([[0, 0], [1, 0], [0, 1]], True)],
)
def test_one_plain_curve_can_be_searched(points, closed):
    curve = Curve(np.array(points), closed)
    model = train([curve], **SEARCH)
    assert np.isfinite(log_likelihoods(model, [curve])).all()
    assert len(model.sample(2)) == 2


def test_progress_can_cancel_the_search():
    def cancel(fraction, message, log_likelihood=None):
        if "moves made" in message:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(example_curves(2)[:2], **SEARCH, progress=cancel)
