"""Functions, inlined functions and lines for scattered addresses in a large optimised binary."""

import json
import random
import re
import subprocess
from pathlib import Path

from support import frames
from harness import Bench, check, output_of, pipeline, time_once

# Built with link-time and profile-guided optimisation. python3.11-dbg has its DWARF.
BINARY = "/usr/bin/python3.11"
ADDRESSES = 100_000

# The addresses of the functions that have each name.
Functions = dict[str, list[range]]


def functions_of(debug_file: str) -> Functions:
    symbols = output_of([["nm", "--print-size", debug_file]])
    functions: Functions = {}
    for start, size, name in re.findall(r"^(\w+) (\w+) [tT] (.*)", symbols, re.MULTILINE):
        functions.setdefault(name, []).append(range(int(start, 16), int(start, 16) + int(size, 16)))
    return functions


def write_addresses(path: Path, functions: Functions) -> None:
    """Distinct bytes of functions, drawn evenly, in random order."""
    code = {address for spans in functions.values() for span in spans for address in span}
    addresses = random.Random(1).sample(sorted(code), ADDRESSES)
    path.write_text("".join(f"{address:#x}\n" for address in addresses))


def write_stream(path: Path, code: frames.Code, listed: Path) -> None:
    rows = frames.rows(code, BINARY, (int(word, 16) for word in listed.read_text().split()))
    text = "".join(json.dumps(row) + "\n" for row in rows if row["kind"] in ("mapping", "frame"))
    subprocess.run(["record-load", "-o", str(path)], input=text, text=True, check=True)


def check_answer(ours: str, llvm: str, functions: Functions) -> None:
    frame, expected = json.loads(ours), json.loads(llvm)
    address = int(expected["Address"], 16)
    places = expected["Symbol"][::-1]
    # nm judges the outer function. llvm-symbolizer 14 can take it from a symbol in .debug_info.
    check(
        any(address in span for span in functions.get(frame["name"], []))
        and frame["inline_names"] == [place["FunctionName"] for place in places[1:]]
        and [frame["line"], *frame["inline_lines"]] == [place["Line"] for place in places]
        and [Path(file).name for file in (frame["file"], *frame["inline_files"])]
        == [Path(place["FileName"]).name for place in places],
        f"{address:#x} gets what nm and llvm-symbolizer give it",
    )


def run(bench: Bench) -> None:
    code = frames.code_of(BINARY)
    debug_file = f"/usr/lib/debug/.build-id/{code.build_id[:2]}/{code.build_id[2:]}.debug"
    functions = functions_of(debug_file)
    listed = bench.made(f"{code.build_id}.txt", lambda path: write_addresses(path, functions))
    stream = bench.made(f"{code.build_id}.tps", lambda path: write_stream(path, code, listed))

    symbolize = f"frame-symbolize --inlines --lines {stream} | record-dump --kind frame"
    llvm = f"cat {listed} | llvm-symbolizer --obj {debug_file} --inlines"
    ours = output_of(pipeline(symbolize)).splitlines()
    expected = output_of(pipeline(f"{llvm} --output-style=JSON")).splitlines()
    check(len(ours) == len(expected) == ADDRESSES, "every address gets an answer")
    for our_answer, llvm_answer in zip(ours, expected):
        check_answer(our_answer, llvm_answer, functions)

    peers = {
        "llvm-symbolizer": pipeline(llvm),
        "addr2line": pipeline(f"cat {listed} | addr2line -C -f -i -e {debug_file}"),
    }
    faster = min(peers, key=lambda name: time_once(peers[name])[0])
    fields = "name,file,line,inline_names,inline_files,inline_lines"
    bench.compare(
        f"{ADDRESSES:,} scattered addresses to functions, inlines and lines",
        pipeline(f"{symbolize} --fields {fields}"),
        peers[faster],
        faster,
        listed,
        target=2,
    )
