from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness.calls import ASYNC, SQUARE, detail, upload

ONCE = {"Idempotency-Key": "once"}
BODY = {"curves": [SQUARE]}


def test_retries_at_the_same_moment_make_one_job(local):
    def submit(_):
        return local.http.post("/v1/grammars/hand/parse", json=BODY, headers=ONCE | ASYNC).json()["id"]

    with local.http, ThreadPoolExecutor(6) as pool:  # Entered, the client has one event loop for all.
        assert len(set(pool.map(submit, range(6)))) == local.http.get("/v1/jobs").json()["total"] == 1
    for url in ("/v1/grammars/hand/parse?resolution=32", "/v1/datasets"):
        assert "different request" in detail(local.http.post(url, json=BODY, headers=ONCE | ASYNC), 422)


def test_a_retried_upload_is_recognised_whatever_its_boundary_and_only_for_its_key(local):
    def send(http, content="0,0\n4,0\n4,4\n0,4"):
        return http.post("/v1/datasets", files={"file": ("a.csv", content)}, headers=ONCE)

    first, second = local.new_key("first"), local.new_key("second")
    assert send(first).json() == send(first).json() != send(second).json()
    assert "different request" in detail(send(first, "0,0\n5,0\n4,4\n0,4"), 422)


def test_the_rate_limit_is_each_keys_own(start):
    local = start(key_rate=0.001)
    assert all(local.http.get("/v1/jobs").is_success for _ in range(3))
    first, second = local.new_key("first"), local.new_key("second")
    assert first.get("/v1/jobs").is_success
    refusal = first.get("/v1/jobs")
    assert "requests a second" in detail(refusal, 429)
    assert "retry-after" in refusal.headers
    assert second.get("/v1/jobs").is_success


def test_unfinished_jobs_are_limited(start):
    http = start(key_jobs=2).new_key("first")
    answers = [http.post("/v1/grammars/hand/parse", json=BODY, headers=ASYNC) for _ in range(3)]
    assert "2 unfinished jobs" in detail(answers[2], 429)
    http.post(answers[0].json()["urls"]["cancel"])
    assert http.post("/v1/grammars/hand/parse", json=BODY, headers=ASYNC).status_code == 202


def test_storage_is_limited_and_deleting_frees_it(start):
    http = start(key_storage=1500).new_key("first")
    eight = {"curves": [SQUARE] * 8}
    dataset = upload(http, eight["curves"])
    assert "storage" in detail(http.post("/v1/datasets", json=eight), 413)
    assert "storage" in detail(http.post("/v1/grammars/hand/parse", json=eight, headers=ASYNC), 413)
    assert [http.get(f"/v1/{kind}").json()["total"] for kind in ("datasets", "jobs")] == [1, 0]
    http.delete(f"/v1/datasets/{dataset}")
    assert http.post("/v1/datasets", json=eight).is_success


def test_what_an_unfinished_job_uses_cannot_be_deleted(local):
    http, dataset = local.http, upload(local.http, [SQUARE])
    grammar = http.post("/v1/grammars", content=http.get("/v1/grammars/hand/export").content).headers["location"]
    job = http.post(f"{grammar}/parse", json={"dataset_id": dataset}).json()
    used = [grammar, f"/v1/datasets/{dataset}"]
    for url in used:
        assert job["id"] in detail(http.delete(url), 409)
    local.run_jobs()
    assert [http.delete(url).status_code for url in used] == [204, 204]
    assert len(http.get(job["urls"]["result"]).json()["results"]) == 1
    assert "square" in http.get(job["urls"]["result"], params={"format": "csv"}).text
    assert "deleted" in detail(http.get(job["urls"]["result"], params={"format": "svg"}), 404)
