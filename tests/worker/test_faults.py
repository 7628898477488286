"""Real processes, killed, frozen and stopped."""

from contextlib import closing

import psutil
from sqlalchemy import select

from benchmarks.faults import FaultRun
from benchmarks.harness.calls import start_long_job
from benchmarks.harness.deployments import Cluster, embedded
from benchmarks.harness.servers import Postgres, eventually
from shapegram.app.store.schema import jobs

LEASE_SECONDS = 3


def violations(deployment):
    with deployment:
        run = FaultRun(deployment)
        run.run(job_count=16)
        return run.violations()


def test_the_embedded_stack_finishes_every_job_once(tmp_path):
    assert violations(embedded(tmp_path, lease_seconds=LEASE_SECONDS)) == []


def test_a_cluster_finishes_every_job_once(tmp_path, postgres):
    with closing(Postgres()) as restartable:  # The shared one only shows that PostgreSQL is installed.
        assert violations(Cluster(tmp_path, restartable, lease_seconds=LEASE_SECONDS, threads=1)) == []


def test_stopping_hands_jobs_back_and_leaves_no_worker_behind(tmp_path):
    def job():
        with service.database().connect() as db:
            return db.execute(select(jobs).where(jobs.c.id == id)).one()

    with embedded(tmp_path) as service:
        id = start_long_job(service.http)["id"]
        for stop, code in (("terminate", 0), ("kill", -9)):
            eventually(lambda: job().status == "running")
            process, workers = service.processes["api"], service.workers()
            getattr(process, stop)()
            assert process.wait(60) == code
            eventually(lambda workers=workers: not any(map(is_alive, workers)))
            assert (job().status, job().crashes) == ("queued", 0)
            service.start("api")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
