import numpy as np

from tests.library.made_up import crossings


def test_samples_pass_for_their_label_and_do_not_cross_themselves(leaves):
    samples = leaves.sample(40, seed=1)
    assert np.mean([r["label"] == c.label for r, c in zip(leaves.classify(samples), samples, strict=True)]) > 0.85
    assert sum(crossings(curve.z) for curve in samples) == 0


def test_a_seed_and_a_label_choose_the_samples(leaves):
    label = leaves.labels[1]
    first, again, other = (leaves.sample(3, seed=seed, label=label) for seed in (7, 7, 8))
    assert {curve.label for curve in first} == {label}
    assert first[2].points.tolist() == again[2].points.tolist() != other[2].points.tolist()


def test_typical_shapes_are_of_their_label_and_the_right_way_up(leaves, unseen):
    shapes = leaves.typical()
    assert [found["label"] for found in leaves.classify(shapes)] == list(leaves.grammar.labels)

    def heading(curve):
        return complex(*curve.landmarks["tip"]) - complex(*curve.landmarks["base"])

    assert all(abs(np.angle(heading(shape) / heading(unseen[0]))) < 0.4 for shape in shapes)
