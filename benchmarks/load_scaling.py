"""One batch on a private cluster, with one single-threaded worker and then with two.

python -m benchmarks.load_scaling [--curves 6000]
"""

import argparse
import tempfile
from contextlib import closing
from datetime import datetime

from benchmarks.harness.calls import finished, train, upload
from benchmarks.harness.deployments import Cluster
from benchmarks.harness.servers import Postgres
from benchmarks.load import LABELS, fifteen_labels


def best_seconds(http, url, dataset):
    """The quickest of three, since the first loads the model, and the results."""
    jobs = [finished(http, http.post(url, json={"dataset_id": dataset})) for _ in range(3)]
    spans = [datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["created_at"]) for job in jobs]
    return min(spans).total_seconds(), jobs[-1]["result"]["results"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--curves", type=int, default=6000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Postgres()) as postgres,
        Cluster(folder, postgres, threads=1) as cluster,
    ):
        http = cluster.http
        url = f"/v1/grammars/{train(http, fifteen_labels(http, 10, seed=0))}/classify"
        dataset = upload(http, fifteen_labels(http, options.curves // LABELS, seed=1))
        alone, expected = best_seconds(http, url, dataset)
        cluster.commands["worker1"] = ["worker"]
        cluster.start("worker1")
        together, results = best_seconds(http, url, dataset)
    print(f"{len(results):,} curves: one worker {alone:.1f} s, two {together:.1f} s, {alone / together:.2f}x")
    print("The results are the same." if results == expected else "THE RESULTS DIFFER.")


if __name__ == "__main__":
    main()
