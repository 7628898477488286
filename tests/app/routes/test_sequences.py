from benchmarks.harness.calls import ASYNC, detail, result_of
from shapegram.app.tasks import sequence_parsing

RULES = [{"lhs": "S", "rhs": ["S", "S"], "cost": 0.5}, {"lhs": "S", "token": "a", "cost": 0.25}]
PAIR = {"start": "S", "tokens": ["a", "a"], "rules": RULES}


def test_a_string_is_parsed_at_once_or_as_a_job(http):
    spans = [{"symbol": "S", "start": start, "end": end} for start, end in [(0, 2), (0, 1), (1, 2)]]
    assert http.post("/v1/sequences/parse", json=PAIR).json() == {"cost": 1, "spans": spans}
    assert result_of(http, http.post("/v1/sequences/parse", json=PAIR, headers=ASYNC)) == {"cost": 1, "spans": spans}


def test_an_unknown_token_is_named(http):
    assert "'b'" in detail(http.post("/v1/sequences/parse", json=PAIR | {"tokens": ["a", "b"]}), 422)


def test_a_long_string_becomes_a_job_unasked(local, monkeypatch):
    monkeypatch.setattr(sequence_parsing, "MAX_TOKENS_AT_ONCE", 2)
    answers = [local.http.post("/v1/sequences/parse", json=PAIR | {"tokens": ["a"] * count}) for count in (2, 3)]
    assert [answer.status_code for answer in answers] == [200, 202]
