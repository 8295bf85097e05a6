"""Prints JSON lines for record-load: a binary's code as Linux perf would see it mapped, and one
unnamed frame with one sample for each link-time address on standard input, in hex."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

PAGE = 4096
LOAD_ADDRESS = 0x7F0000000000

Row = dict[str, object]


class Code(NamedTuple):
    """The executable segment of a binary."""

    offset: int
    address: int
    size: int
    build_id: str


def code_of(binary: str) -> Code:
    headers = subprocess.run(
        ["readelf", "-lnW", binary], check=True, capture_output=True, text=True
    ).stdout
    segment = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R.E", headers)
    build_id = re.search(r"Build ID: (\w+)", headers)
    if segment is None:
        raise SystemExit(f"{binary} has no code")
    offset, address, size = (int(number, 16) for number in segment.groups())
    return Code(offset, address, size, build_id[1] if build_id else "")


def rows(code: Code, name: str, addresses: Iterable[int], shift: int = 0) -> Iterator[Row]:
    """`shift` is where the binary lies in the mapped file."""
    first_page = code.offset - code.offset % PAGE
    pages = (code.offset + code.size - first_page + PAGE - 1) // PAGE
    yield {"kind": "event", "id": 1, "name": "cpu-clock"}
    yield {
        "kind": "mapping",
        "id": 1,
        "name": name,
        "build_id": code.build_id,
        "start": hex(LOAD_ADDRESS),
        "end": hex(LOAD_ADDRESS + pages * PAGE),
        "exact_offset": hex(first_page + shift),
    }
    for number, address in enumerate(addresses, 1):
        offset = address - code.address + code.offset + shift
        yield {"kind": "frame", "id": number, "mapping": 1, "rel_pc": hex(offset)}
        yield {"kind": "callsite", "id": number, "frame": number}
        yield {"kind": "total", "event_id": 1, "callsite": number, "count": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--name", help="the recorded path, if not the binary's")
    parser.add_argument("--build-id", help="the recorded id, if not the binary's")
    parser.add_argument("--shift", type=int, default=0, help="the binary's offset in that file")
    options = parser.parse_args()
    code = code_of(options.binary)
    if options.build_id is not None:
        code = code._replace(build_id=options.build_id)
    addresses = [int(word, 16) for word in sys.stdin.read().split()]
    for row in rows(code, options.name or options.binary, addresses, options.shift):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
