"""Checks that the includes of lib/ point one way. docs/architecture.md explains the layers.

A module is a .c file with its header. It may include earlier layers, its own folder, and the
common folder of its layer. No modules may include each other in a cycle. It also checks
that generic code names no record kind that belongs to one source.
"""

import graphlib
import re
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

LIB = Path(__file__).resolve().parents[2] / "lib"
LAYERS = "base stream catalog cli model binary profile sources filters sinks driver".split()

# Folders that build on another folder of their own layer.
NEIGHBOURS = {
    "sources/etm": {"sources/perf"},  # perf.data is one of ETM's containers
    "sources/perf_script": {"sources/jit"},  # the text has JIT code under its runtime's names
    "filters/symbolize": {"filters/r8"},  # one pass names native and obfuscated frames
    "filters/unwind": {"filters/jit"},  # a jitdump says how to unwind the code in it
    "sinks/diff": {"sinks/flame"},  # a comparison can be drawn as a flame graph
}

# The files of schemas/ whose kinds belong to one source, and the folders that may name them.
OWN_KINDS = {"etm.toml": {"sources/etm", "sinks/autofdo"}}  # AutoFDO reads branch traces


def layer_of(folder: str) -> str:
    return folder.split("/")[0]


def may_include(folder: str, other: str) -> bool:
    if other in {folder, f"{layer_of(folder)}/common", *NEIGHBOURS.get(folder, ())}:
        return True
    return LAYERS.index(layer_of(other)) < LAYERS.index(layer_of(folder))


def included_headers(source: Path) -> list[Path]:
    """Leaves out generated headers, which are not in lib/."""
    names = re.findall(r'^#include "(.+\.h)"', source.read_text(), re.MULTILINE)
    return [Path(name) for name in names if (LIB / name).exists()]


def find_faults() -> list[str]:
    faults: list[str] = []
    uses: dict[Path, set[Path]] = defaultdict(set)
    for source in sorted(LIB.rglob("*.[ch]")):
        module = source.relative_to(LIB).with_suffix("")
        if module.parts[0] not in LAYERS:
            faults.append(f"lib/{module.parent} is not one of the layers")
            continue
        for header in included_headers(source):
            if not may_include(str(module.parent), str(header.parent)):
                faults.append(f"lib/{source.relative_to(LIB)} may not include {header}")
            elif header.with_suffix("") != module:
                uses[module].add(header.with_suffix(""))
    return faults + find_cycles(uses) + find_named_kinds()


def naming_pattern(kind: str) -> str:
    """A kind whose name is a plain word counts only in an identifier or in quotes."""
    before = "" if "_" in kind else r'(?:\btp_(?:\w+_)?|TP_KINDS\(|["`])'
    return f"{before}{kind}(?![a-z])"


def find_named_kinds() -> list[str]:
    faults: list[str] = []
    for schema, folders in OWN_KINDS.items():
        kinds = tomllib.loads((LIB.parent / "schemas" / schema).read_text())
        pattern = re.compile("|".join(map(naming_pattern, kinds)), re.IGNORECASE)
        for source in sorted(LIB.rglob("*.[ch]")):
            path = source.relative_to(LIB)
            if str(path.parent) not in folders and (match := pattern.search(source.read_text())):
                faults.append(
                    f"lib/{path} may not name a kind of schemas/{schema} ({match[0]}); "
                    "read what it needs from the schema"
                )
    return faults


def find_cycles(uses: dict[Path, set[Path]]) -> list[str]:
    faults: list[str] = []
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return faults
        except graphlib.CycleError as error:
            cycle: list[Path] = error.args[1][::-1]
            faults.append("these include each other: " + " -> ".join(map(str, cycle)))
            uses[cycle[0]].remove(cycle[1])


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
