"""A bounded Locust run of mixed traffic: `make load LOAD="--seconds 60 --max-p95 classify=100"`.

Without --url it starts a private service on loopback, and also follows its memory. It writes report.html and
report.json, and exits 1 on any error, refusal or missed threshold. SHAPEGRAM_API_KEY is sent if it is set.
"""

import argparse
import csv
import json
import math
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.harness.calls import example_curves, result_of, upload
from benchmarks.harness.deployments import embedded

# Requests a second: by default in all, and at most for each simulated user.
RATES = {"classify": (20, 5), "parse": (5, 5), "detect": (0.5, 0.5), "train": (0.1, 0.1)}
LABELS = 15
SAMPLE_SECONDS = 2


def fifteen_labels(http, per_label, seed):
    """The example leaves, each kind at several widths."""
    leaves = example_curves(http, per_label, seed)
    curves = [
        {"label": f"{leaf['label']} {width}", "points": np.round(np.multiply(leaf["points"], [width, 1]), 2).tolist()}
        for width in (0.6, 1, 1.6, 2.5)
        for leaf in leaves
    ]
    return curves[: LABELS * per_label]


def prepare(http, options, folder, name):
    """Train what the traffic needs, and give the plan that the users read."""

    def trained(curves):
        body = {"dataset_id": upload(http, curves, name=name)}
        return body, f"/v1/grammars/{result_of(http, http.post('/v1/grammars/train', json=body))['grammar_id']}"

    training, detector = trained([curve for curve in example_curves(http, 6) if curve["label"] == "maple"])
    (folder / "photograph.jpg").write_bytes(http.get("/v1/examples/photograph").content)
    users = {kind: math.ceil(getattr(options, kind) / each) for kind, (_, each) in RATES.items()}
    return {
        "grammar": trained(fifteen_labels(http, options.per_label, seed=0))[1],
        "detector": detector,
        "training": training,
        "curves": fifteen_labels(http, 2, seed=1),
        "photograph": str(folder / "photograph.jpg"),
        "users": {kind: (count, count and getattr(options, kind) / count) for kind, count in users.items()},
        "headers": {name: value for name, value in http.headers.items() if name == "authorization"},
    }


def clean_up(http, name):
    """Delete this run's datasets, and the grammars that took their name."""
    for kind in ("grammars", "datasets"):
        for item in http.get(f"/v1/{kind}?limit=1000").json().get("items", ()):
            if item["name"] == name:
                http.delete(f"/v1/{kind}/{item['id']}")


def megabytes(service):
    total = 0
    for process in [psutil.Process(service.processes["api"].pid), *service.workers()]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total >> 20


def run_locust(url, plan, options, folder, service):
    """Locust's statistics for each kind of request, and the service's memory over time."""
    (folder / "plan.json").write_text(json.dumps(plan))
    users = str(sum(count for count, _ in plan["users"].values()))
    command = [sys.executable, "-m", "locust", "-f", Path(__file__).with_name("load_users.py"), "--host", url]
    command += ["--headless", "--only-summary", "--loglevel", "ERROR", "--exit-code-on-error", "0"]
    command += ["--users", users, "--spawn-rate", users, "--run-time", str(options.seconds)]
    command += ["--csv", folder / "run", "--html", options.report / "report.html"]
    memory = []
    with subprocess.Popen(command, env=os.environ | {"LOAD_PLAN": str(folder / "plan.json")}) as locust:
        while locust.poll() is None:
            memory += [megabytes(service)] if service else []
            with suppress(subprocess.TimeoutExpired):
                locust.wait(SAMPLE_SECONDS)
    if locust.returncode:
        sys.exit("Locust failed")
    columns = {"count": "Request Count", "errors": "Failure Count", "rate": "Requests/s", "p50": "50%", "p95": "95%"}
    rows = csv.DictReader((folder / "run_stats.csv").read_text().splitlines())
    figures = {row["Name"]: {name: float(row[key]) for name, key in columns.items()} for row in rows if row["Type"]}
    return figures, memory


def misses(figures, options):
    found = [f"{kind}: {row['errors']:g} errors" for kind, row in figures.items() if row["errors"]]
    if "refused" in figures and not options.allow_refusals:
        found.append(f"{figures['refused']['count']:g} requests were refused with 429 or 503")
    if not figures.keys() - {"refused"}:
        found.append("no request was answered")
    for kind, limit in options.max_p95:
        if (p95 := figures.get(kind, {}).get("p95", math.inf)) > limit:
            found.append(f"{kind}: p95 is {p95:g} ms, over {limit:g}")
    for kind, limit in options.min_rate:
        if (rate := figures.get(kind, {}).get("rate", 0)) < limit:
            found.append(f"{kind}: {rate:.1f} a second, under {limit:g}")
    return found


def threshold(given):
    kind, number = given.split("=")
    if kind not in RATES:
        raise ValueError(kind)
    return kind, float(number)


def read_options(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", help="a service of your own")
    parser.add_argument("--seconds", type=int, default=30)
    for kind, (rate, _) in RATES.items():
        parser.add_argument(f"--{kind}", type=float, default=rate, metavar="RATE", help=f"a second; default {rate}")
    parser.add_argument("--per-label", type=int, default=25, help="training curves for each of the 15 labels")
    parser.add_argument("--max-p95", type=threshold, action="append", default=[], metavar="KIND=MS")
    parser.add_argument("--min-rate", type=threshold, action="append", default=[], metavar="KIND=RATE")
    parser.add_argument("--allow-refusals", action="store_true", help="accept 429 and 503, as in a test of overload")
    parser.add_argument("--report", type=Path, default=Path("reports/load"), help="the folder to write to")
    return parser.parse_args(arguments)


def main(arguments=None):
    options, name = read_options(arguments), f"load test {secrets.token_hex(4)}"
    options.report.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = None if options.url else stack.enter_context(embedded(folder))
        url, key = options.url or service.url, os.environ.get("SHAPEGRAM_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        http = stack.enter_context(httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False))
        stack.callback(clean_up, http, name)
        figures, memory = run_locust(url, prepare(http, options, folder, name), options, folder, service)
    missed = misses(figures, options)
    (options.report / "report.json").write_text(
        json.dumps({"requests": figures, "memory_mb": memory, "missed": missed})
    )
    if memory:
        print(f"Memory: {memory[0]} MB at first, {memory[len(memory) // 2]} halfway, {memory[-1]} at the end")
    print(*missed or ["Passed."], f"The report is in {options.report}.", sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
