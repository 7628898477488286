"""The Locust users of benchmarks/load.py, which hands them its plan as a JSON file."""

import json
import os
import random
from pathlib import Path

import gevent
from locust import FastHttpUser, constant_throughput, task

PLAN = json.loads(Path(os.environ["LOAD_PLAN"]).read_text())
CURVES = [json.dumps({"curves": [curve]}).encode() for curve in PLAN["curves"]]
PHOTOGRAPH = Path(PLAN["photograph"]).read_bytes()


class Caller(FastHttpUser):
    abstract = True
    network_timeout = 120

    def __init_subclass__(cls):
        cls.kind = cls.__name__.lower()
        users, cls.rate = PLAN["users"][cls.kind]
        cls.fixed_count, cls.abstract = users, not users
        cls.wait_time = constant_throughput(cls.rate or 1)

    def on_start(self):
        gevent.sleep(random.random() * min(1 / self.rate, 1))  # Or they would all call at the same instant.

    def post(self, path, body, content_type="application/json", **headers):
        headers |= PLAN["headers"] | {"Content-Type": content_type}
        with self.client.post(path, body, headers=headers, name=self.kind, catch_response=True) as answer:
            if answer.status_code in (429, 503) and answer.headers.get("Retry-After"):
                answer.request_meta["name"] = "refused"
                answer.success()
            elif answer.status_code == 202 and (job := answer.json())["status"] == "failed":
                answer.failure(job["error"])


class Classify(Caller):
    @task
    def one_curve(self):
        self.post(f"{PLAN['grammar']}/classify", random.choice(CURVES))


class Parse(Caller):
    @task
    def one_curve(self):
        self.post(f"{PLAN['grammar']}/parse", random.choice(CURVES))


class Detect(Caller):
    @task
    def one_photograph(self):
        self.post(f"{PLAN['detector']}/detect", PHOTOGRAPH, "image/jpeg")


class Train(Caller):
    @task
    def a_small_grammar(self):
        self.post("/v1/grammars/train", json.dumps(PLAN["training"]), Prefer="wait=60")
