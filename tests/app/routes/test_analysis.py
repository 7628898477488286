import pytest

import shapegram
from benchmarks.harness.calls import detail, finished, upload


@pytest.fixture(scope="module")
def route(http, leaves):
    return f"/v1/datasets/{upload(http, [leaf | {'data': {'age': at % 5}} for at, leaf in enumerate(leaves)])}/analysis"


def test_an_analysis_is_the_librarys_and_comes_in_every_form(http, leaves, route):
    answer = http.post(route, json={"terms": ["label", "age"]})
    job = finished(http, answer)
    assert (answer.status_code, job["kind"], job["status"]) == (202, "analysis", "succeeded")
    specimens, local = job["result"]["specimens"], shapegram.analyse(leaves)
    assert [(each["name"], bool(each["id"])) for each in specimens] == [(leaf["name"], True) for leaf in leaves]
    assert job["result"]["tests"][0]["r2"] == pytest.approx(local["tests"][0]["r2"])

    def form(**query):
        return http.get(job["urls"]["result"], params=query)

    assert len(form(format="csv").text.splitlines()) == len(leaves) + 1
    assert form(format="tps").text.count("LM=128") == len(leaves)
    assert "PC1" in form(format="svg").text
    assert "regression score" in form(format="svg", view="covariate").text
    assert "scores, points" in detail(form(format="csv", view="means"), 422)
    assert "no png form" in detail(form(format="png"), 422)


def test_conditions_choose_the_specimens(http, route):
    result = finished(http, http.post(route, json={"where": {"label": ["oak", "maple"]}}))["result"]
    assert [level["level"] for level in result["tests"][0]["levels"]] == ["maple", "oak"]


def test_a_bad_request_is_refused_before_it_is_queued(http, route):
    assert "key of data: age" in detail(http.post(route, json={"terms": ["sex"]}), 422)
    assert "permutations" in detail(http.post(route, json={"permutations": 10**9}), 422)
    assert "at least 3" in detail(http.post(route, json={"where": {"name": "oak-1"}}), 422)


def test_another_key_cannot_analyse_a_dataset(local):
    owner, other = local.new_key("owner"), local.new_key("other")
    route = f"/v1/datasets/{upload(owner, owner.get('/v1/examples/curves').json()['curves'])}/analysis"
    assert [client.post(route).status_code for client in (owner, other, local.http)] == [202, 404, 401]
