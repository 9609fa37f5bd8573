#!/usr/bin/env python3
"""Times `fedreco run` on two cores: against `bench`, on 2 ranks and 2 threads, with a slow rank, and its memory.

The cases take turns for several rounds, and each ratio is the median of the rounds'. It needs a quiet machine, and room
for the output twice. Arguments after -- go to `run` and `bench`.
"""
import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Optional

sys.path.append(str(Path(__file__).resolve().parents[1]))

from scaling import ROOT, Job, Metrics, local_launcher, ms_per_event, positive, split_arguments  # noqa: E402

SLOWDOWN = 4


def pid_of_rank(launcher: "subprocess.Popen[str]", rank: int) -> int:
    while launcher.poll() is None:
        try:
            for children in Path(f"/proc/{launcher.pid}/task").glob("*/children"):
                for pid in children.read_text().split():
                    if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(
                        b"\0"
                    ):
                        return int(pid)
        except OSError:
            pass  # A helper of the launcher has just ended.
        time.sleep(0.005)
    raise RuntimeError("the job ended before its ranks were found")


def slow_down(launcher: "subprocess.Popen[str]", rank: int) -> None:
    """Lets the rank, with all of its threads, run for a quarter of the time."""
    process = os.pidfd_open(pid_of_rank(launcher, rank))
    try:
        while launcher.poll() is None:
            stopped = time.monotonic()
            signal.pidfd_send_signal(process, signal.SIGSTOP)
            try:
                time.sleep(0.075)
            finally:
                signal.pidfd_send_signal(process, signal.SIGCONT)
            time.sleep((time.monotonic() - stopped) / (SLOWDOWN - 1))
    except ProcessLookupError:
        pass
    finally:
        os.close(process)


def run(job: Job, events: int, ranks: int = 1, threads: int = 1, slow_rank: Optional[int] = None) -> Metrics:
    os.sync()
    process = job.start(local_launcher(ranks), events, threads)
    if slow_rank is not None:
        slow_down(process, slow_rank)
    metrics = job.finish(process)
    if metrics is None:
        raise RuntimeError("the job was stopped")
    return metrics


def bench(job: Job, copies: int, seconds: float) -> float:
    """The events/s of that many independent processes together."""
    command = [str(job.fedreco), "bench", str(job.inputs[0]), "--threads", "1", "--json", "--seconds", str(seconds)]
    processes = [subprocess.Popen(command + job.arguments, stdout=subprocess.PIPE) for _ in range(copies)]
    return sum(float(json.loads(process.communicate()[0])["events_per_second"]) for process in processes)


def peak_mib(metrics: Metrics) -> float:
    return float(max(rank["peak_memory_bytes"] for rank in metrics["ranks"])) / 2**20


def one_round(job: Job, events: int, number: int) -> dict[str, float]:
    alone = bench(job, 1, 5)
    one = run(job, events)
    two = run(job, events, ranks=2)
    threads = run(job, events, threads=2)
    pair = bench(job, 2, 5)
    slowed = run(job, events, ranks=2, slow_rank=number % 2)
    tenth = run(job, events // 10, ranks=2)
    rate = one["events_per_second"]
    return {
        "bench, events/s": alone,
        "1 rank, events/s": rate,
        "1 rank / bench (goal 0.85)": rate / alone,
        "2 ranks / 1 rank (goal 1.85)": two["events_per_second"] / rate,
        "2 threads / 1 thread (goal 1.85)": threads["events_per_second"] / rate,
        "2 benches at once / 1 (the machine's own)": pair / alone,
        "slow rank: time / ideal (goal 1.15)": slowed["seconds"] / (one["seconds"] / (1 + 1 / SLOWDOWN)),
        "MiB a rank, a tenth of the events": peak_mib(tenth),
        "MiB a rank, all events": peak_mib(two),
        "kB read an event": one["ranks"][0]["bytes_read"] / events / 1e3,
        "kB written an event": one["ranks"][0]["bytes_written"] / events / 1e3,
        **{f"ms per event, 1 rank: {name}": value for name, value in ms_per_event(one).items()},
        **{f"seconds, 1 rank: {name}": value for name, value in one["ranks"][0]["other_seconds"].items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raw", type=Path, help="the input (default: 160 simulated events at pile-up 60)")
    parser.add_argument("--events", type=positive, default=1600, help="in a job; the input is used again and again")
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="where the files go")
    parser.add_argument("--fedreco", type=Path, default=ROOT / "build/bin/fedreco")
    own, passed_on = split_arguments()
    options = parser.parse_args(own)

    with tempfile.TemporaryDirectory(dir=options.folder.absolute()) as folder:
        raw = options.raw or Path(folder) / "raw.h5"
        if not options.raw:
            subprocess.run([options.fedreco, "simulate", "--events", "160", "-o", raw], check=True)
        job = Job(options.fedreco, [raw], Path(folder), passed_on)
        rounds = [one_round(job, options.events, number) for number in range(options.rounds)]
    print(f"{'':<44}{'median':>10}   rounds")
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        print(f"{name:<44}{statistics.median(values):>10.3f}   " + " ".join(f"{value:.3f}" for value in values))


if __name__ == "__main__":
    main()
