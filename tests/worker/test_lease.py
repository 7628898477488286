import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, true, update

from benchmarks.harness.calls import ASYNC, SQUARE
from benchmarks.harness.servers import eventually
from shapegram.app.store import queue, schema
from shapegram.app.store.grammars import NewGrammar
from shapegram.app.tasks.task import Outcome
from shapegram.worker import lease as leases
from shapegram.worker.lease import Interrupted, Lease
from shapegram.worker.runner import Runner
from shapegram.worker.sweeper import sweep


def submit(local):
    return local.http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE]}, headers=ASYNC).json()["urls"]


def claim(local):
    with local.engine.begin() as db:
        job = queue.claim(db, true(), "test", 60)
    return job and Lease(local.backend, job, lambda: False)


def expire(local):
    with local.engine.begin() as db:
        db.execute(update(schema.jobs).values(lease_until=0))
    sweep(Runner(local.backend, "short"))


def rows(local, table):
    with local.engine.connect() as db:
        return db.scalar(select(func.count()).select_from(table))


def test_racing_workers_claim_each_job_once(local):
    for _ in range(12):
        submit(local)
    with ThreadPoolExecutor(6) as pool:
        claimed = [lease.job.id for lease in pool.map(claim, [local] * 24) if lease]
    assert len(claimed) == len(set(claimed)) == 12


def test_a_worker_that_lost_its_lease_commits_nothing(local):
    urls, frozen = submit(local), claim(local)
    frozen.save(b"round 3")
    expire(local)
    successor = claim(local)
    with pytest.raises(Interrupted):
        frozen.succeed(Outcome(b'{"by": "frozen"}', NewGrammar("grammar_1", {}, b"{}")))
    with pytest.raises(Interrupted):
        frozen.save(b"round 4")
    assert successor.load() == b"round 3"
    successor.succeed(Outcome(b'{"by": "successor"}'))
    assert local.http.get(urls["result"]).json() == {"by": "successor"}
    assert rows(local, schema.grammars) == 0


def test_a_job_fails_after_three_crashes_but_not_after_being_handed_back(local):
    urls = submit(local)
    for _ in range(5):
        claim(local).hand_back()
    for status in ("queued", "queued", "failed"):
        claim(local)
        expire(local)
        assert local.http.get(urls["self"]).json()["status"] == status
    assert "3 times" in local.http.get(urls["self"]).json()["error"]


def test_progress_is_published_and_a_cancel_interrupts_it(local):
    urls = submit(local)
    with claim(local) as lease:
        lease.progress(0.5, "round 1", -3.5)
        eventually(lambda: local.http.get(urls["self"]).json()["progress"]["message"] == "round 1")
        local.http.post(urls["cancel"])
        eventually(lease.should_stop)
        with pytest.raises(Interrupted):
            lease.progress(0.6, "round 2")


def test_a_job_that_overruns_fails_and_one_that_will_not_stop_ends_its_process(start, monkeypatch):
    exited = threading.Event()
    monkeypatch.setattr(leases, "STOP_SECONDS", 0.01)
    monkeypatch.setattr(os, "_exit", lambda code: exited.set())
    local = start(job_seconds=0.01)
    urls = submit(local)
    with claim(local):
        assert exited.wait(60)
    assert "limit of 0.01 seconds" in local.http.get(urls["self"]).json()["error"]


def test_old_jobs_are_cleared_with_their_input(local):
    old, recent = submit(local), submit(local)
    local.run_jobs()
    with local.engine.begin() as db:
        aged = update(schema.jobs).values(finished_at=schema.jobs.c.finished_at - 8 * 86_400)
        db.execute(aged.where(schema.jobs.c.id == old["self"].split("/")[-1]))
    sweep(Runner(local.backend, "short"))
    assert [local.http.get(urls["self"]).status_code for urls in (old, recent)] == [404, 200]
    assert rows(local, schema.items) == 1
