"""Turns the output of `javap -p -s` into a method trace that calls each listed method.

A class's nth method is called n times. Obfuscation keeps that order, so two methods that get each
other's names back change the profile.
"""

import re
import sys
from collections.abc import Iterable, Iterator

from sources.art.art_trace import Trace


def methods(listing: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Yields `class.name(descriptor)` and the method's place in its class, from 1."""
    class_name, name, place = "", "", 0
    for line in listing:
        if found := re.search(r"\bclass (\S+)", line):
            class_name, place = found[1], 0
        elif found := re.search(r"descriptor: (\(.*)", line):
            place += 1
            yield f"{class_name}.{name}{found[1]}", place
        elif found := re.search(r"(\S+)\(", line):
            name = "<init>" if found[1] == class_name else found[1]


def main() -> None:
    trace = Trace()
    for method, calls in methods(sys.stdin):
        for _ in range(calls):
            trace.enter(1, method, wall=len(trace.events))
            trace.exit(1, method, wall=len(trace.events))
    sys.stdout.buffer.write(trace.buffered())


if __name__ == "__main__":
    main()
