import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapegram.app.http import payloads
from shapegram.app.http.payloads import read_with_points
from shapegram.errors import InputError, LimitError

numbers = st.floats(allow_nan=False) | st.integers(-(2**50), 2**50)
pairs = st.lists(st.lists(numbers, min_size=2, max_size=2), max_size=5)
other_points = st.lists(st.lists(numbers | st.none() | st.just("]]"), max_size=3), max_size=3) | st.text()
names = st.text() | st.just('"points": [[1, 2]]')
curves = st.lists(st.fixed_dictionaries({"name": names, "points": pairs | other_points}), max_size=4)


def plain(body):
    return json.loads(json.dumps(body, default=np.ndarray.tolist))


@settings(derandomize=True, deadline=None, database=None)
@given(curves, st.sampled_from([None, 0, 2, "\t"]))
def test_it_reads_what_a_plain_decoder_reads(curves, indent):
    assert plain(read_with_points(json.dumps({"curves": curves}, indent=indent).encode())) == {"curves": curves}


def test_pairs_become_an_array_even_after_a_byte_order_mark():
    body = read_with_points('{"curves":[{"points":[[1,2.5],[-3e2,4]]}]}'.encode("utf-8-sig"))
    assert body["curves"][0]["points"].tolist() == [[1, 2.5], [-300, 4]]


@pytest.mark.parametrize("points", ["[[1,2],[3 4,5]]", "[[1,2]3,[4,5]]", "[[1,],[3,4]]", "[[1,2],[3,4]", "[[01,2]]"])
def test_damaged_points_are_not_guessed_at(points):
    with pytest.raises(InputError, match="not JSON"):
        read_with_points(f'{{"curves":[{{"points":{points}}}]}}'.encode())


def test_too_many_values_are_refused_before_decoding(monkeypatch):
    monkeypatch.setattr(payloads, "MAX_VALUES", 100)
    assert read_with_points(json.dumps({"curves": [{"points": [[0, 1]] * 20}] * 10}).encode())
    with pytest.raises(LimitError, match="100 values"):
        read_with_points(json.dumps({"curves": [[]] * 200}).encode())
