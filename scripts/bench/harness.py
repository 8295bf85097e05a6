"""Times pipelines beside their peers. Each bench_NAME.py has a run(bench) that uses this."""

import os
import resource
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from results import Comparison, Growth, Limit, Part, Rate, Results, Timing

FEWEST_ROUNDS = 5
FEWEST_SECONDS = 4

# A pipeline is its stages, each a list of arguments.
Pipeline = list[list[str]]


def pipeline(text: str) -> Pipeline:
    """Splits `a x | b y`. There is no shell, so there are no redirections."""
    return [shlex.split(stage) for stage in text.split(" | ")]


def command_of(stages: Pipeline) -> str:
    return " | ".join(map(shlex.join, stages))


def start(stages: Pipeline, stdout: int) -> list["subprocess.Popen[bytes]"]:
    processes: list["subprocess.Popen[bytes]"] = []
    for index, stage in enumerate(stages):
        upstream = processes[-1].stdout if processes else None
        processes.append(
            subprocess.Popen(
                stage,
                stdin=upstream or subprocess.DEVNULL,
                stdout=stdout if index == len(stages) - 1 else subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        )
        if upstream is not None:
            upstream.close()
    return processes


def finish(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        if process.wait() != 0:
            raise SystemExit(f"bench: {process.args!r} ended with status {process.returncode}")


def output_of(stages: Pipeline) -> str:
    processes = start(stages, subprocess.PIPE)
    output = processes[-1].communicate()[0]
    finish(processes)
    return output.decode(errors="replace")


def conda_program(name: str) -> str:
    """Installs a peer from the conda-forge package of the same name, and returns its path."""
    script = Path(__file__).resolve().parents[1] / "conda-tool.sh"
    installed = subprocess.run([script, name], stdout=subprocess.PIPE, text=True, check=False)
    if installed.returncode != 0:
        raise SystemExit(f"bench: cannot install {name}")
    return os.path.relpath(Path(installed.stdout.strip(), name))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_memory(stages: Pipeline) -> float:
    """MiB, summed over the stages. GNU time starts each, as Python's own size would count too."""
    reports = [Path(f"memory.{index}") for index in range(len(stages))]
    timed = [
        ["/usr/bin/time", "-f", "%M", "-o", str(report), *stage]
        for report, stage in zip(reports, stages)
    ]
    finish(start(timed, subprocess.DEVNULL))
    return sum(int(report.read_text()) for report in reports) / 1024


def time_once(stages: Pipeline) -> tuple[float, float]:
    """Wall and CPU seconds. The output goes to /dev/null."""
    cpu_before, wall_before = children_cpu(), time.perf_counter()
    finish(start(stages, subprocess.DEVNULL))
    return time.perf_counter() - wall_before, children_cpu() - cpu_before


def measure(*pipelines: Pipeline) -> list[Timing]:
    """Taking turns spreads a machine's slow spells over all of them alike.

    Quick pipelines get more rounds, so that one such spell cannot cover most of them.
    The run that measures memory also warms the page cache.
    """
    memories = [peak_memory(stages) for stages in pipelines]
    rounds: list[list[tuple[float, float]]] = []
    earliest_end = time.perf_counter() + FEWEST_SECONDS
    while len(rounds) < FEWEST_ROUNDS or time.perf_counter() < earliest_end:
        rounds.append([time_once(stages) for stages in pipelines])
    timings = []
    for index, memory in enumerate(memories):
        walls, cpus = zip(*(times[index] for times in rounds))
        timings.append(Timing(statistics.median(walls), statistics.median(cpus), memory))
    return timings


def check(condition: bool, claim: str) -> None:
    """Stops the benchmark: a wrong answer has no time."""
    if not condition:
        raise SystemExit(f"bench: wrong answer: it is not so that {claim}")


@dataclass
class Bench:
    """Benchmarks run in a folder under the build, which keeps their inputs between runs."""

    corpus: Path
    results: Results = field(default_factory=Results)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Returns an input file, calling make(path) unless an earlier run has."""
        path = Path(name)
        if not path.exists():
            partial = Path(name + ".partial")
            make(partial)
            partial.rename(path)
        return path

    def portable(self, stages: Pipeline) -> str:
        """The command as it is typed in the benchmarks' folder, on any machine."""
        command = command_of(stages).replace(f"{Path.cwd()}/", "")
        return command.replace(str(self.corpus), "$TRACEPIPE_CORPUS")

    def compare(
        self,
        work: str,
        ours: Pipeline,
        peer: Pipeline,
        peer_name: str,
        data: Path,
        target: float,
        up_to: tuple[str, ...] = (),
    ) -> Comparison:
        """Check both answers first. `target` is the least ratio of the peer's wall time to ours.

        Our pipeline is also timed as far as each tool in `up_to`, with `cat` for the rest.
        """
        commands = [self.portable(ours), self.portable(peer)]
        tools = [stage[0] for stage in ours]
        starts = [ours[: tools.index(tool) + 1] + [["cat"]] for tool in up_to]
        copy = [["cat", str(data)], ["cat"]]
        timing, peer_timing, floor, *timings = measure(ours, peer, copy, *starts)
        parts = list(map(Part, up_to, timings))
        row = Comparison(work, peer_name, timing, peer_timing, floor.wall, target, commands, parts)
        self.results.comparisons.append(row)
        print(row, flush=True)
        return row

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        self.results.limits.append(Limit(what, value, limit, unit))
        print(self.results.limits[-1], flush=True)

    def grow(self, work: str, tenth: Pipeline, whole: Pipeline, flat_memory: bool) -> None:
        """Check both answers first. Memory must be flat where only the number of events grows."""
        small, large = measure(tenth, whole)
        self.results.growths.append(Growth(work, small, large, flat_memory, self.portable(whole)))
        print(self.results.growths[-1], flush=True)

    def rate(self, work: str, stages: Pipeline, count: int, unit: str) -> None:
        """Check the answer first. The input has `count` of `unit`."""
        (timing,) = measure(stages)
        self.results.rates.append(Rate(work, timing, count, unit, self.portable(stages)))
        print(self.results.rates[-1], flush=True)
