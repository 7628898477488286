"""How the time of an edit, and the memory of an export, grow with a dataset. It starts a service of its own."""

import argparse
import statistics
import tempfile
import time

import psutil

from benchmarks.harness.calls import upload
from benchmarks.harness.deployments import embedded
from shapegram.examples.leaves import example_curves

EDITS = 40
CURVES_AT_ONCE = 5000


def filled(http, count):
    """The URL of a dataset of that many curves, of 60 points each."""
    leaves = [
        {"label": leaf.label, "points": leaf.points[::4].tolist(), "site": "north"} for leaf in example_curves(25)
    ]
    url = f"/v1/datasets/{upload(http, leaves)}/curves"
    for start in range(len(leaves), count, CURVES_AT_ONCE):
        more = leaves * (min(CURVES_AT_ONCE, count - start) // len(leaves))
        http.post(url, json={"curves": more}).raise_for_status()
    return url


def edit_times(http, url):
    """The median milliseconds of adding, changing and removing one curve."""
    curves = http.get(url, params={"offset": 50, "limit": EDITS}).json()["curves"]
    for verb, request in {
        "change": lambda curve: http.patch(f"{url}/{curve['id']}", json={"label": "elm"}),
        "remove": lambda curve: http.delete(f"{url}/{curve['id']}"),
        "add": lambda curve: http.post(url, json={"curves": [curve]}),
    }.items():
        yield verb, statistics.median(1000 * request(c).raise_for_status().elapsed.total_seconds() for c in curves)


def export_cost(http, url, format, process):
    before = most = process.memory_info().rss
    size, began = 0, time.perf_counter()
    with http.stream("GET", url, params={"format": format}) as answer:
        for block in answer.raise_for_status().iter_bytes(1 << 20):
            size, most = size + len(block), max(most, process.memory_info().rss)
    return f"{size >> 20} MB in {time.perf_counter() - began:.1f} s, while the API grew by {(most - before) >> 20} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder, embedded(folder) as service:
        for count in 100, parser.parse_args().curves:
            url = filled(service.http, count)
            print(f"{count:,} curves:", ", ".join(f"{verb} {ms:.1f} ms" for verb, ms in edit_times(service.http, url)))
        api = psutil.Process(service.processes["api"].pid)
        for format in "json", "csv":
            print(f"{format}: {export_cost(service.http, url, format, api)}")


if __name__ == "__main__":
    main()
