"""What a benchmark measured. Each one's results are kept in a file until it runs again."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path

# For ten times the input.
MOST_TIME_GROWTH = 12
MOST_MEMORY_GROWTH = 1.1


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


@dataclass
class Timing:
    wall: float  # seconds; the median
    cpu: float  # seconds, over all stages; the median
    memory: float  # MiB; the sum of each stage's peak resident size

    def __str__(self) -> str:
        return f"{self.wall:8.3f} s wall {self.cpu:8.3f} s CPU {self.memory:8.1f} MiB"


@dataclass
class Part:
    """The first stages of a pipeline, timed alone. No change to the later ones can beat that."""

    last_tool: str
    timing: Timing


@dataclass
class Comparison:
    work: str
    peer_name: str
    ours: Timing
    peer: Timing
    floor: float  # seconds for the input through `cat | cat`
    target: float
    commands: list[str]  # ours and the peer's
    parts: list[Part]

    @property
    def ratio(self) -> float:
        return self.peer.wall / self.ours.wall

    @property
    def met(self) -> bool:
        return self.ratio >= self.target

    def __str__(self) -> str:
        parts = "".join(f"  {'up to ' + part.last_tool:32} {part.timing}\n" for part in self.parts)
        return (
            f"{self.work}\n{parts}"
            f"  {'tracepipe':32} {self.ours}\n"
            f"  {self.peer_name:32} {self.peer}\n"
            f"  {'cat | cat':32} {self.floor:8.3f} s wall\n"
            f"  ratio {self.ratio:.2f}, target {self.target:.3g}: {verdict(self.met)}"
        )


@dataclass
class Limit:
    what: str
    value: float
    limit: float
    unit: str

    @property
    def met(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        figures = f"{self.value:.2f} {self.unit}, limit {self.limit:.4g}"
        return f"{self.what}: {figures}: {verdict(self.met)}"


@dataclass
class Growth:
    work: str
    tenth: Timing
    whole: Timing
    flat_memory: bool
    command: str

    @property
    def time(self) -> float:
        return self.whole.wall / self.tenth.wall

    @property
    def memory(self) -> float:
        return self.whole.memory / self.tenth.memory

    @property
    def memory_limit(self) -> float:
        return MOST_MEMORY_GROWTH if self.flat_memory else MOST_TIME_GROWTH

    @property
    def met(self) -> bool:
        return self.time <= MOST_TIME_GROWTH and self.memory <= self.memory_limit

    def __str__(self) -> str:
        return (
            f"{self.work}\n  a tenth   {self.tenth}\n  the whole {self.whole}\n"
            f"  time {self.time:.1f} times, memory {self.memory:.2f} times: {verdict(self.met)}"
        )


@dataclass
class Rate:
    work: str
    timing: Timing
    count: int
    unit: str
    command: str

    @property
    def nanoseconds_each(self) -> float:
        return self.timing.wall / self.count * 1e9

    def __str__(self) -> str:
        each = f"{self.nanoseconds_each:,.1f} ns for each of {self.count:,} {self.unit}"
        return f"{self.work}\n  {self.timing}, {each}"


@dataclass
class Results:
    comparisons: list[Comparison] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    growths: list[Growth] = field(default_factory=list)
    rates: list[Rate] = field(default_factory=list)

    @property
    def misses(self) -> int:
        judged: list[Comparison | Limit | Growth] = [*self.comparisons, *self.limits, *self.growths]
        return sum(not row.met for row in judged)


def save(results: Results, folder: Path, name: str) -> None:
    (folder / f"{name}.results").write_bytes(pickle.dumps(results))


def load_all(folder: Path) -> dict[str, Results]:
    """By the name of the benchmark."""
    return {path.stem: pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.results"))}
