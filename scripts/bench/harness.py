"""Times pipelines beside their peers. Each bench_NAME.py has a run(bench) that uses this."""

import resource
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

RUNS = 5

# A pipeline is its stages, each a list of arguments.
Pipeline = list[list[str]]


def pipeline(text: str) -> Pipeline:
    """Splits `a x | b y`. There is no shell, so there are no redirections."""
    return [shlex.split(stage) for stage in text.split(" | ")]


@dataclass
class Timing:
    wall: float  # seconds; the median
    cpu: float  # seconds, over all stages; the median
    memory: float  # MiB; the sum of each stage's peak resident size


@dataclass
class Comparison:
    work: str
    peer_name: str
    ours: Timing
    peer: Timing
    floor: float  # seconds for the input through `cat | cat`
    target: float

    @property
    def ratio(self) -> float:
        return self.peer.wall / self.ours.wall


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


def measure(stages: Pipeline, runs: int = RUNS) -> Timing:
    """The output goes to /dev/null. The run that measures memory also warms the page cache."""
    memory = peak_memory(stages)
    walls, cpus = [], []
    for _ in range(runs):
        cpu_before, wall_before = children_cpu(), time.perf_counter()
        finish(start(stages, subprocess.DEVNULL))
        walls.append(time.perf_counter() - wall_before)
        cpus.append(children_cpu() - cpu_before)
    return Timing(statistics.median(walls), statistics.median(cpus), memory)


def check(condition: bool, claim: str) -> None:
    """Stops the benchmark: a wrong answer has no time."""
    if not condition:
        raise SystemExit(f"bench: wrong answer: it is not so that {claim}")


@dataclass
class Bench:
    """Benchmarks run in a folder under the build, which keeps their inputs between runs."""

    root: Path
    corpus: Path
    comparisons: list[Comparison] = field(default_factory=list)
    misses: int = 0

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Returns an input file, calling make(path) unless an earlier run has."""
        path = Path(name)
        if not path.exists():
            partial = Path(name + ".partial")
            make(partial)
            partial.rename(path)
        return path

    def verdict(self, met: bool) -> str:
        self.misses += not met
        return "met" if met else "MISSED"

    def compare(
        self, work: str, ours: Pipeline, peer: Pipeline, peer_name: str, data: Path, target: float
    ) -> Comparison:
        """Check both answers first. `target` is the least ratio of the peer's wall time to ours."""
        floor = measure([["cat", str(data)], ["cat"]]).wall
        result = Comparison(work, peer_name, measure(ours), measure(peer), floor, target)
        self.comparisons.append(result)
        print(work)
        for name, timing in (("tracepipe", result.ours), (peer_name, result.peer)):
            times = f"{timing.wall:8.3f} s wall {timing.cpu:8.3f} s CPU"
            print(f"  {name:32} {times} {timing.memory:8.1f} MiB")
        print(f"  {'cat | cat':32} {floor:8.3f} s wall")
        verdict = self.verdict(result.ratio >= target)
        print(f"  ratio {result.ratio:.2f}, target {target:.3g}: {verdict}", flush=True)
        return result

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        verdict = self.verdict(value <= limit)
        print(f"{what}: {value:.2f} {unit}, limit {limit:.4g}: {verdict}", flush=True)
