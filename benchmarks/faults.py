"""Break a private service in every way that it should survive, while jobs are in flight.

    python -m benchmarks.faults [--stack embedded|cluster] [--jobs 200] [--lease 15]

It exits 1 if a job is lost or commits twice, or if a recovery takes over a minute. Everything runs on loopback, and
the only processes that it signals are those that it started. The cluster needs PostgreSQL and Redis installed.
"""

import argparse
import itertools
import math
import secrets
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import httpx
import psutil
from sqlalchemy import select, text

from benchmarks.harness.calls import ASYNC, SQUARE, example_curves, upload
from benchmarks.harness.deployments import Cluster, embedded
from benchmarks.harness.servers import Postgres, eventually
from shapegram.app.store.database import DATABASE_AWAY
from shapegram.app.store.schema import jobs

RECOVERY_SECONDS = 60
PATIENCE_SECONDS = 600

# The database itself notes every commit of a result, whatever the service believes.
NOTE = "INSERT INTO commits VALUES (NEW.id)"
TRIGGER = "CREATE TRIGGER noting AFTER UPDATE OF status ON jobs FOR EACH ROW WHEN (NEW.status = 'succeeded')"
AUDIT = {
    "sqlite": [f"{TRIGGER} BEGIN {NOTE}; END"],
    "postgresql": [
        f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {NOTE}; RETURN NULL; END'",
        f"{TRIGGER} EXECUTE FUNCTION note()",
    ],
}


class FaultRun:
    def __init__(self, deployment):
        self.deployment, self.http = deployment, deployment.http
        self.engine = deployment.database()
        with self.engine.begin() as db:
            for statement in ["CREATE TABLE commits (id TEXT)", *AUDIT[self.engine.dialect.name]]:
                db.execute(text(statement))
        dataset = {"dataset_id": upload(self.http, example_curves(self.http, per_label=1)[:2])}
        self.requests = itertools.cycle(
            [
                ("train", dataset),
                ("hand/parse", dataset),
                ("hand/classify", {"curves": [SQUARE] * 20}),
                ("figure/parse", {"curves": [SQUARE]}),
            ]
        )
        self.accepted = []
        self.poison = None

    def submit(self, path, body):
        """Retry as a client would, until the job is accepted."""
        headers = ASYNC | {"Idempotency-Key": secrets.token_hex(8)}

        def accepted():
            answer = self.http.post(f"/v1/grammars/{path}", json=body, headers=headers)
            return answer.status_code != 503 and answer.raise_for_status().json()["id"]

        return eventually(accepted, PATIENCE_SECONDS, httpx.TransportError)

    def load(self, count):
        self.accepted += [self.submit(*request) for request in itertools.islice(self.requests, count)]

    def rows(self, *conditions):
        with self.engine.connect() as db:
            return db.execute(select(jobs).where(*conditions)).all()

    def holder(self, id):
        running = self.rows(jobs.c.id == id, jobs.c.status == "running")
        return running and self.deployment.worker_holding(running[0])

    def catch_a_worker(self):
        """A process that is in the middle of a new job. If that job ends unseen, another is started."""
        self.accepted.append(id := self.submit("hand/parse?resolution=3000", {"curves": [SQUARE] * 20}))
        eventually(lambda: self.rows(jobs.c.id == id, jobs.c.status != "queued"), PATIENCE_SECONDS)
        return self.holder(id) or self.catch_a_worker()

    def kill_a_worker(self):
        self.catch_a_worker().kill()

    def freeze_a_worker(self):
        worker = self.catch_a_worker()
        worker.suspend()
        try:
            time.sleep(self.deployment.settings["lease_seconds"] + 2)
        finally:
            worker.resume()

    def kill_the_api(self):
        """On the embedded stack, this is the whole service."""
        self.catch_a_worker()
        self.deployment.kill("api")
        self.deployment.start("api")

    def restart_redis_empty(self):
        self.catch_a_worker()
        self.deployment.redis.stop()
        self.load(2)
        self.deployment.redis.start()

    def restart_postgresql(self):
        self.catch_a_worker()
        self.deployment.postgres.stop()
        assert self.http.get("/readyz").status_code == 503
        time.sleep(1)
        self.deployment.postgres.start()

    def poison_a_job(self):
        """Whichever worker takes this job dies, as if the job had used up its memory."""
        self.poison = self.submit("hand/parse?resolution=100000", {"curves": [SQUARE]})

        def failed():
            if worker := self.holder(self.poison):
                with suppress(psutil.NoSuchProcess):  # Its job stays "running" for a while after it dies.
                    worker.kill()
            return self.rows(jobs.c.id == self.poison, jobs.c.finished_at.is_not(None))

        eventually(failed, PATIENCE_SECONDS)

    def faults(self):
        common = [self.kill_a_worker, self.freeze_a_worker, self.kill_the_api, self.poison_a_job]
        return common + [self.restart_redis_empty, self.restart_postgresql] * isinstance(self.deployment, Cluster)

    def run(self, job_count):
        """The seconds from each fault until every job, old and new, has ended."""
        recoveries, half = {}, math.ceil(job_count / len(self.faults()) / 2)
        for fault in self.faults():
            self.load(half)
            fault()
            started = time.monotonic()
            self.load(half)
            eventually(lambda: not self.rows(jobs.c.finished_at.is_(None)), PATIENCE_SECONDS, DATABASE_AWAY)
            recoveries[fault.__name__] = time.monotonic() - started
        return recoveries

    def violations(self):
        with self.engine.connect() as db:
            commits = Counter(db.scalars(text("SELECT id FROM commits")))
            grammars = db.scalar(text("SELECT count(*) FROM grammars"))
        ended = {id: self.http.get(f"/v1/jobs/{id}").json() for id in [*self.accepted, self.poison]}
        found = [f"{id} committed {commits[id]} times: {ended[id]}" for id in self.accepted if commits[id] != 1]
        found += [f"{id} has no result" for id in self.accepted if not ended[id].get("result")]
        if grammars != (trainings := sum(job.get("kind") == "train" for job in ended.values())):
            found.append(f"{trainings} trainings made {grammars} grammars")
        if "stopped its worker" not in (ended[self.poison]["error"] or ""):
            found.append(f"the poison job ended as {ended[self.poison]['status']}")
        return found


def survives(deployment, job_count):
    with deployment:
        run = FaultRun(deployment)
        recoveries, violations = run.run(job_count), run.violations()
    for fault, seconds in recoveries.items():
        print(f"  {fault.replace('_', ' '):22} back to normal in {seconds:5.1f} s")
    print(f"  {len(run.accepted)} jobs accepted, {len(violations)} violations", *violations, sep="\n  ", flush=True)
    return not violations and max(recoveries.values()) <= RECOVERY_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stack", choices=["embedded", "cluster"], help="by default, both")
    parser.add_argument("--jobs", type=int, default=200, help="at least this many on each stack")
    parser.add_argument("--lease", type=float, default=15, help="SHAPEGRAM_LEASE_SECONDS")
    options, passed = parser.parse_args(), True
    for name in [options.stack] if options.stack else ["embedded", "cluster"]:
        print(name, flush=True)
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            if name == "embedded":
                deployment = embedded(folder, lease_seconds=options.lease)
            else:
                postgres = stack.enter_context(closing(Postgres()))
                deployment = Cluster(folder, postgres, [(), ()], lease_seconds=options.lease, threads=1)
            passed &= survives(deployment, options.jobs)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
