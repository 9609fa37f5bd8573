#!/usr/bin/env python3
"""Runs a strong and a weak scaling series of `fedreco run`, and writes a table and plots.

The inputs are used again and again until there are enough events. Points that the folder already has are kept, so the
same command resumes. Arguments after -- go to `fedreco run`.
"""
import argparse
import csv
import importlib.util
import json
import math
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

ROOT = Path(__file__).resolve().parents[1]
RESUMABLE = 75
Metrics = dict[str, Any]


@dataclass
class Job:
    """`fedreco run` over any number of events, into a scratch output."""

    fedreco: Path
    inputs: list[Path]
    folder: Path
    arguments: list[str]

    def __post_init__(self) -> None:
        self.events_in_inputs = sum(self.count_events(path) for path in self.inputs)
        if self.events_in_inputs == 0:
            sys.exit("the inputs have no events")

    def count_events(self, path: Path) -> int:
        summary = subprocess.run([self.fedreco, "inspect", "--json", path.absolute()], stdout=subprocess.PIPE)
        if summary.returncode != 0:
            sys.exit(summary.returncode)
        return int(json.loads(summary.stdout).get("events", 0))

    def start(self, launcher: list[str], events: int, threads: int) -> "subprocess.Popen[str]":
        self.clean()
        listing = self.folder / "inputs.txt"
        names = b"".join(os.fsencode(path.absolute()) + b"\n" for path in self.inputs)
        listing.write_bytes(names * math.ceil(events / self.events_in_inputs))
        command = [*launcher, str(self.fedreco), "run", f"@{listing}", "--max-events", str(events)]
        command += ["--threads", str(threads), "-o", str(self.folder / "scratch.h5")]
        command += ["--metrics", str(self.folder / "scratch.json"), *self.arguments]
        with open(self.folder / "last.log", "w") as log:
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, text=True)

    def finish(self, process: "subprocess.Popen[str]") -> Optional[Metrics]:
        """Nothing if it was stopped."""
        code = process.wait()
        if code not in (0, RESUMABLE, 128 + signal.SIGUSR1, -signal.SIGUSR1):
            sys.exit(f"fedreco ended with {code}:\n{(self.folder / 'last.log').read_text(errors='replace')}")
        metrics: Optional[Metrics] = json.loads((self.folder / "scratch.json").read_text()) if code == 0 else None
        self.clean()
        return metrics

    def clean(self) -> None:
        parts = self.folder / "scratch.h5.parts"
        for path in [*parts.glob("*"), self.folder / "scratch.h5", self.folder / "scratch.json"]:
            path.unlink(missing_ok=True)


def local_launcher(ranks: int) -> list[str]:
    return [str(ROOT / "scripts/mpirun-local.sh"), str(ranks)]


def slurm_launcher(ranks: int, options: argparse.Namespace) -> list[str]:
    launcher = ["srun", f"--mpi={options.mpi}", f"--ntasks={ranks}", f"--cpus-per-task={options.threads}"]
    if "SLURM_CPUS_ON_NODE" in os.environ:
        ranks_per_node = options.ranks_per_node or max(1, int(os.environ["SLURM_CPUS_ON_NODE"]) // options.threads)
        launcher.append(f"--nodes={math.ceil(ranks / ranks_per_node)}")
    elif options.ranks_per_node:
        launcher.append(f"--ntasks-per-node={options.ranks_per_node}")
    return [*launcher, "--kill-on-bad-exit=0", "--wait=30"]


def measure(job: Job, options: argparse.Namespace) -> dict[str, dict[int, Metrics]]:
    running: Optional["subprocess.Popen[str]"] = None
    stopping = False

    def stop(_signal: int, _frame: object) -> None:
        nonlocal stopping
        stopping = True
        if running:
            running.send_signal(signal.SIGUSR1)

    signal.signal(signal.SIGUSR1, stop)
    events = options.events or job.events_in_inputs
    series: dict[str, dict[int, Metrics]] = {"strong": {}, "weak": {}}
    for ranks in options.ranks:
        for name, total in ("strong", events * max(options.ranks)), ("weak", events * ranks):
            point = job.folder / f"{ranks}-ranks-{total}-events.json"
            if not point.exists():
                launcher = slurm_launcher(ranks, options) if options.slurm else local_launcher(ranks)
                running = None if stopping else job.start(launcher, total, options.threads)
                metrics = job.finish(running) if running else None
                if metrics is None:
                    print("Stopped; the same command resumes", file=sys.stderr)
                    sys.exit(RESUMABLE)
                point.with_suffix(".tmp").write_text(json.dumps(metrics, indent=2))
                point.with_suffix(".tmp").rename(point)
            series[name][ranks] = json.loads(point.read_text())
    return series


def efficiencies(points: dict[int, Metrics]) -> list[float]:
    """The rate of a rank, against that in the smallest job."""
    rates = [metrics["events_per_second"] / ranks for ranks, metrics in points.items()]
    return [rate / rates[0] for rate in rates]


def ms_per_event(metrics: Metrics) -> dict[str, float]:
    names = metrics["ranks"][0]["seconds"]
    return {name: 1e3 * sum(rank["seconds"][name] for rank in metrics["ranks"]) / metrics["events"] for name in names}


def write_table(series: dict[str, dict[int, Metrics]], path: Path) -> None:
    rows = [["series", "ranks", "events", "seconds", "events_per_second", "efficiency"]]
    for name, points in series.items():
        for (ranks, metrics), efficiency in zip(points.items(), efficiencies(points)):
            figures = (f"{value:.3f}" for value in (metrics["seconds"], metrics["events_per_second"], efficiency))
            rows.append([name, str(ranks), str(metrics["events"]), *figures])
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    for row in rows:
        print("{:<8}{:>7}{:>12}{:>10}{:>19}{:>12}".format(*row))


def plot(name: str, points: dict[int, Metrics], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 4.2), layout="constrained")
    figure.suptitle(f"{name.capitalize()} scaling: {next(iter(points.values()))['ranks'][0]['device']}")
    rate, efficiency, costs = figure.subplots(1, 3)
    ranks = list(points)
    rates = [metrics["events_per_second"] for metrics in points.values()]
    rate.loglog(ranks, [rates[0] * count / ranks[0] for count in ranks], "--", color="grey", label="ideal")
    rate.loglog(ranks, rates, "o-", label="measured")
    rate.set(xlabel="ranks", ylabel="events/s")
    rate.legend()
    efficiency.semilogx(ranks, efficiencies(points), "o-")
    efficiency.set(xlabel="ranks", ylabel="efficiency", ylim=(0, 1.1 * max(efficiencies(points))))
    for axes in rate, efficiency:
        axes.set_xticks(ranks, [str(count) for count in ranks])
        axes.set_xticks([], minor=True)

    times = [ms_per_event(metrics) for metrics in points.values()]
    bottoms = [0.0] * len(ranks)
    for index, step in enumerate(times[0]):
        heights = [time[step] for time in times]
        hatch = "//" if index >= 10 else ""  # The colours start again.
        costs.bar([str(count) for count in ranks], heights, bottom=bottoms, label=step, hatch=hatch)
        bottoms = [bottom + height for bottom, height in zip(bottoms, heights)]
    costs.set(xlabel="ranks", ylabel="ms per event, summed over the threads")
    costs.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    figure.savefig(path)


def find_matplotlib() -> bool:
    """Starts the script again in the system's Python, if only that has it."""
    if importlib.util.find_spec("matplotlib"):
        return True
    system = "/usr/bin/python3"
    if (
        os.path.exists(system)
        and subprocess.run([system, "-c", "import matplotlib"], capture_output=True).returncode == 0
    ):
        os.execv(system, [system, *sys.argv])
    return False


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def rank_list(text: str) -> list[int]:
    return sorted({positive(count) for count in text.split(",")})


def split_arguments() -> tuple[list[str], list[str]]:
    """The script's own, and those after --."""
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    return words[:cut], words[cut + 1 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, help="raw files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the study's folder, which all ranks must see")
    parser.add_argument("--ranks", type=rank_list, default=[1, 2], help="such as 1,2,4,8")
    parser.add_argument("--events", type=positive, help="for each rank of the largest job (default: the inputs')")
    parser.add_argument("--threads", type=positive, default=1, help="in a rank")
    parser.add_argument("--slurm", action="store_true", help="start the ranks with srun, and not on this machine")
    parser.add_argument("--mpi", default="pmix", help="for srun")
    parser.add_argument("--ranks-per-node", type=positive, help="for srun (default: what the cores allow)")
    parser.add_argument("--fedreco", type=Path, default=ROOT / "build/bin/fedreco")
    own, passed_on = split_arguments()
    options = parser.parse_args(own)
    can_plot = find_matplotlib()

    job = Job(options.fedreco, options.inputs, options.output.absolute(), passed_on)
    job.folder.mkdir(parents=True, exist_ok=True)
    settings = json.dumps([str(options.fedreco), [str(path) for path in job.inputs], options.threads, passed_on])
    stored = job.folder / "settings.json"
    if stored.exists() and stored.read_text() != settings:
        sys.exit(f"{options.output} holds a study with other inputs or settings: give another folder")
    stored.write_text(settings)

    series = measure(job, options)
    write_table(series, job.folder / "scaling.csv")
    if not can_plot:
        sys.exit("The plots need matplotlib. Install it, and the same command draws them from the stored points.")
    for name, points in series.items():
        plot(name, points, job.folder / f"{name}.png")


if __name__ == "__main__":
    main()
