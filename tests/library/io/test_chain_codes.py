from tests.library.io.making import read, reasons


def test_steps_run_from_the_start_with_y_down():
    text = "seed 1_a 10 20 2.5E-01 9\n0 0 6\n5 3 2 -1\n"
    [curve], _ = read("a.chc", text.replace("seed 1_a", "big seed_1"))
    assert curve.points.tolist() == [[10, 20], [11, 20], [12, 20], [12, 21], [11, 22], [10, 21]]
    assert (curve.name, curve.closed, curve.scale) == ("big seed_1", True, 0.5)


def test_a_bad_code_costs_one_record():
    curves, skipped = read("a.chc", "a 0 0 0 4 0 6 9 2 -1\n17 0 0 0 4 0 6 4 2 -1")
    assert [(curve.name, curve.scale) for curve in curves] == [("17", None)]
    assert "step 3 is '9'" in reasons(skipped)
