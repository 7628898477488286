from benchmarks.cue_weights import candidates_in, fit, generated


def test_fitting_finds_that_edges_and_colours_speak_for_an_object():
    weights, _, fitted, shipped = fit(list(candidates_in(*generated(8))))
    assert min(weights.match, weights.separation) > 0
    assert min(fitted, shipped) > 0.9
