"""page.py BUILD DOCS: puts the tables and the chart that run.py last wrote into the manual."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import chart
from harness import output_of
from results import MOST_TIME_GROWTH, Comparison, Growth, Limit, Rate, load_all

BEGIN = "<!-- From here to the next mark, `make bench-docs` writes this page. -->\n"
END = "<!-- End of what `make bench-docs` writes. -->\n"

PEER_PACKAGES = (
    "binutils dmtracedump golang-go libopencsd-dev linux-perf llvm nodejs protobuf-compiler sqlite3"
)


def benchmark_names() -> list[str]:
    scripts = Path(__file__).parent.glob("bench_*.py")
    return sorted(path.stem.removeprefix("bench_") for path in scripts)


def table(headings: str, rows: Iterable[list[str]]) -> str:
    """Headings are separated by commas. One that starts with `>` is aligned to the right."""
    names = headings.split(", ")
    rule = ["--:" if name.startswith(">") else "---" for name in names]
    lines = [[name.lstrip(">") for name in names], rule, *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1}f} ms"


def judged(target: str, met: bool) -> str:
    return target if met else f"{target}, **missed**"


def speed_table(rows: list[Comparison]) -> str:
    return table(
        "Work, Peer, >Wall, >Peer's wall, >Ratio, >Target, >CPU, >Peer's CPU, >MiB, >Peer's MiB, "
        ">Copy",
        (
            [row.work, row.peer_name, duration(row.ours.wall), duration(row.peer.wall)]
            + [f"**{chart.times(row.ratio)}**", judged(f"{row.target:.3g}×", row.met)]
            + [duration(row.ours.cpu), duration(row.peer.cpu)]
            + [f"{row.ours.memory:.0f}", f"{row.peer.memory:.0f}", duration(row.floor)]
            for row in rows
        ),
    )


def part_table(rows: list[Comparison]) -> str:
    return table(
        "Work, Run only as far as, >Wall, >CPU, >The target allows",
        (
            [row.work, f"`{part.last_tool}`", duration(part.timing.wall), duration(part.timing.cpu)]
            + [duration(row.peer.wall / row.target)]
            for row in rows
            if not row.met
            for part in row.parts
        ),
    )


def growth_table(rows: list[Growth]) -> str:
    return table(
        "Input, >Wall of a tenth, >Wall, >Growth, >MiB of a tenth, >MiB, >Growth, >Limits",
        (
            [row.work, duration(row.tenth.wall), duration(row.whole.wall), f"{row.time:.1f}×"]
            + [f"{row.tenth.memory:.1f}", f"{row.whole.memory:.1f}", f"{row.memory:.2f}×"]
            + [judged(f"{MOST_TIME_GROWTH}× and {row.memory_limit}×", row.met)]
            for row in rows
        ),
    )


def rate_table(rows: list[Rate]) -> str:
    return table(
        "Input, >Size, >Wall, >Nanoseconds each, >CPU, >MiB",
        (
            [row.work, f"{row.count:,} {row.unit}", duration(row.timing.wall)]
            + [f"{row.nanoseconds_each:,.1f}", duration(row.timing.cpu), f"{row.timing.memory:.0f}"]
            for row in rows
        ),
    )


def limit_table(rows: list[tuple[str, Limit]]) -> str:
    return table(
        "Benchmark, Measure, >Result, >Limit",
        (
            [name, row.what, f"{row.value:.2f} {row.unit}", judged(f"{row.limit:.4g}", row.met)]
            for name, row in rows
        ),
    )


def commands(comparisons: list[Comparison], others: list[Growth | Rate]) -> str:
    groups = [[f"# {row.work}, beside {row.peer_name}", *row.commands] for row in comparisons]
    groups += [[f"# {row.work}", row.command] for row in others]
    return "\n\n".join(map("\n".join, groups)) + "\n"


def machine() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    compiler = output_of([["cc", "--version"]]).splitlines()[0]
    query = ["dpkg-query", "--show", "--showformat=${Package}\t${Version}\n"]
    versions = output_of([query + PEER_PACKAGES.split()]).splitlines()
    return (
        f"{len(os.sched_getaffinity(0))} cores of {', '.join(sorted(set(models)))} "
        f"({platform.machine()}), with {memory:.0f} GiB of memory.\n"
        f"{system}, Linux {platform.release().partition('-')[0]}, {compiler}.\n\n"
    ) + table("Package, Version", (line.split("\t") for line in versions))


def write(folder: Path) -> None:
    """Writes performance.md, performance.svg and commands.txt beside the results."""
    latest = load_all(folder)
    comparisons = [row for results in latest.values() for row in results.comparisons]
    comparisons.sort(key=lambda row: -row.target)
    growths = [row for results in latest.values() for row in results.growths]
    rates = [row for results in latest.values() for row in results.rates]
    limits = [(name, row) for name, results in latest.items() for row in results.limits]

    picture = "![Each ratio of the next table, beside its target](performance.svg)\n\n"
    sections = {
        "Beside the peers": picture + speed_table(comparisons),
        "Floors under the missed targets": part_table(comparisons),
        "Ten times the input": growth_table(growths),
        "Inputs that do not repeat": rate_table(rates),
        "Other limits": limit_table(limits),
        "Machine and peers": machine(),
    }
    text = "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())
    (folder / "performance.md").write_text(text + "\n")
    (folder / "commands.txt").write_text(commands(comparisons, [*growths, *rates]))
    (folder / "performance.svg").write_text(chart.draw(comparisons))


def publish(folder: Path, docs: Path) -> None:
    missing = " ".join(sorted(set(benchmark_names()) - set(load_all(folder))))
    if missing:
        raise SystemExit(f"bench: some benchmarks have no results; run make bench ONLY='{missing}'")
    page = docs / "performance.md"
    before, rest = page.read_text().split(BEGIN)
    _, after = rest.split(END)
    page.write_text(before + BEGIN + (folder / "performance.md").read_text() + END + after)
    shutil.copyfile(folder / "performance.svg", docs / "performance.svg")


if __name__ == "__main__":
    publish(Path(sys.argv[1]) / "bench", Path(sys.argv[2]))
