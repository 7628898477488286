"""Every feature through every interface, on small and large inputs, ranked by the gap to what the work needs.

    python -m benchmarks.interfaces [--quick] [GROUP ...]

What the work needs is the same function called in this process, plus the interface's own floor: a trivial request,
job or command. A gap is the time taken over that. Times are wall seconds, so run it on a quiet machine.
"""

import argparse
import gc
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness.deployments import COMMAND, embedded
from benchmarks.interface_cases import GROUPS, Case
from shapegram.models.warm_up import warm_up

AS_JOB = {"Prefer": "respond-async, wait=600"}
PATIENCE = 3.0  # Quicker calls are repeated, and the best time is kept.


def seconds(call):
    times = []
    while len(times) < 3 and sum(times) < PATIENCE:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def through_interfaces(service, case):
    def send(headers=None):
        answer = service.http.request(case.method, f"/v1/{case.route}", headers=headers, timeout=700, **case.request)
        assert answer.is_success, f"{case.name}: {answer.text}"
        assert not headers or b'"status":"succeeded"' in answer.content[:200], f"{case.name}: {answer.text[:600]}"

    arguments = []
    for argument in case.command or []:
        if isinstance(argument, tuple):
            (service.folder / argument[0]).write_bytes(argument[1])
        arguments.append(argument[0] if isinstance(argument, tuple) else argument)
    calls = {
        "at once": case.at_once and send,
        "job": case.as_job and (lambda: send(AS_JOB)),
        "command": case.command and (lambda: run(*arguments, "--url", service.url, cwd=service.folder)),
    }
    return {interface: seconds(call) for interface, call in calls.items() if call}


def run(*arguments, **how):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True, **how)


def floors(service):
    body = inputs.as_json(inputs.outlines(1, points=20))
    command = ["classify", "hand", ("one.json", body)]
    trivial = Case("floor", list, "grammars/hand/classify", {"content": body}, as_job=True, command=command)
    through_interfaces(service, trivial)  # Waits for the workers to start.
    return through_interfaces(service, trivial)


def start_up(folder):
    print(f"shapegram --help: {seconds(lambda: run('--help')):.2f} s")
    own_cache = os.environ["NUMBA_CACHE_DIR"]
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    for start in "first", "later":
        began = time.perf_counter()
        with embedded(folder):
            print(f"{start} start: {time.perf_counter() - began:.1f} s", flush=True)
    os.environ["NUMBA_CACHE_DIR"] = own_cache


def features(folder, groups, sizes):
    warm_up()
    gc.freeze()
    gaps = []
    with embedded(folder) as service:
        floor = floors(service)
        print("floors:", ", ".join(f"{interface} {value:.3f} s" for interface, value in floor.items()))
        print(f"{'':76}{'library':>9}" + "".join(f"{interface:>16}" for interface in floor))
        for case in (case for group in groups for case in GROUPS[group](service.http, sizes)):
            needed, taken = seconds(case.work), through_interfaces(service, case)
            gap = {interface: value / (needed + floor[interface]) for interface, value in taken.items()}
            cells = (f"{taken[name]:9.3f} {gap[name]:5.1f}x" if name in taken else " " * 16 for name in floor)
            print(f"{case.name:76}{needed:9.3f}{''.join(cells)}", flush=True)
            gaps += [(value, case.name, interface) for interface, value in gap.items()]
    print("\nThe widest gaps:")
    for gap, name, interface in sorted(gaps, reverse=True)[:8]:
        print(f"{gap:5.1f}x  {name}, {interface}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", help=f"any of: start, {', '.join(GROUPS)}")
    parser.add_argument("--quick", action="store_true", help="a tenth of the largest sizes")
    options = parser.parse_args()
    chosen = options.groups or ["start", *GROUPS]
    with tempfile.TemporaryDirectory() as folder:
        if "start" in chosen:
            start_up(Path(folder))
        if groups := [name for name in chosen if name != "start"]:
            features(Path(folder), groups, (10, 1_000 if options.quick else 10_000))


if __name__ == "__main__":
    main()
