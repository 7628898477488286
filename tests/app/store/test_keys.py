from sqlalchemy import select

from benchmarks.harness.calls import ASYNC, SQUARE, detail, upload
from shapegram.app.store import keys, schema


def make_one_of_each(http):
    grammar = http.post("/v1/grammars", content=http.get("/v1/grammars/hand/export").content).json()["id"]
    job = http.post(f"/v1/grammars/{grammar}/parse", json={"curves": [SQUARE]}, headers=ASYNC).json()["id"]
    return {"datasets": upload(http, [SQUARE]), "grammars": grammar, "jobs": job}


def test_the_first_key_closes_the_service_and_owns_what_came_before(local):
    made = make_one_of_each(local.http)
    first = local.new_key("first")
    for http in (local.http, local.client("wrong")):
        refusal = http.get("/v1/datasets")
        assert "key" in detail(refusal, 401)
        assert refusal.headers["www-authenticate"] == "Bearer"
    assert all(first.get(f"/v1/{kind}/{id}").is_success for kind, id in made.items())


def test_every_route_under_v1_needs_the_key(local):
    local.new_key("first")
    paths = local.http.get("/openapi.json").json()["paths"]
    for path, operations in paths.items():
        for method in operations if path.startswith("/v1") else ():
            assert local.http.request(method, path.format(id="hand", index=0, curve_id="any")).status_code == 401, path


def test_another_keys_ids_are_404_on_every_route(local):
    first, second = local.new_key("first"), local.new_key("second")
    made = make_one_of_each(first)
    curve = first.get(f"/v1/datasets/{made['datasets']}/curves").json()["curves"][0]["id"]
    for path, operations in first.get("/openapi.json").json()["paths"].items():
        for method in operations if "{id}" in path else ():
            url = path.format(id=made[path.split("/")[2]], index=0, curve_id=curve)
            assert second.request(method, url, json={"curves": [SQUARE]}).status_code == 404, url
    theirs, own = made["datasets"], upload(second, [SQUARE])
    for url, body in [
        ("hand/classify", {"dataset_id": theirs}),
        ("train", {"dataset_id": theirs}),
        ("train", {"dataset_id": own, "background_dataset_id": theirs}),
    ]:
        assert second.post(f"/v1/grammars/{url}", json=body).status_code == 404
    assert [second.get(f"/v1/{kind}").json()["total"] for kind in made] == [1, 3, 0]


def test_revoking_the_last_key_opens_nothing_and_rotating_it_keeps_its_data(local):
    old = local.new_key("first")
    dataset = upload(old, [SQUARE])
    with local.engine.begin() as db:
        keys.revoke(db, "first")
    assert old.get("/v1/datasets").status_code == local.http.get("/v1/datasets").status_code == 401
    with local.engine.begin() as db:
        secret = keys.rotate(db, "first")
        assert secret not in str(db.execute(select(schema.keys)).all())
    assert local.client(secret).get(f"/v1/datasets/{dataset}").is_success
    assert old.get("/v1/datasets").status_code == 401


def test_a_bootstrap_key_is_only_ever_the_first(local):
    for secret in ("first-secret", "second-secret"):
        keys.bootstrap(local.engine, secret)
    assert [local.client(key).get("/v1/jobs").status_code for key in ("first-secret", "second-secret")] == [200, 401]
