"""Names that try to be more than text, for names.bats.

names.py hostile|harmless STREAM   writes the stream with a mark before every string that it holds
names.py terminal|svg|csv|json|sqlite HOSTILE HARMLESS
    checks that the two results have one shape, and that the hostile one shows the mark as text
"""

import csv
import json
import re
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgpack

TEXT = """=1+</script></title><b id='x'>"&lt;,]]>');--\\%s%n$(x)"""
MARKS = {
    "hostile": TEXT.encode() + b"\n\r\t\x1b[2J\x07\x7f\xc2\x9b\x9b\xff\xed\xa0\x80 ",
    "harmless": b"z",
}
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def write_marked(mark: bytes, path: str) -> None:
    def marked(text: str) -> bytes:
        return mark + text.encode()

    with open(path, "rb") as file:
        for kind, stream, body in msgpack.Unpacker(file):
            if kind == "strings":
                body["texts"] = [marked(text) for text in body["texts"]]
            elif kind == "tracepipe":
                body.update({key: marked(body[key]) for key in ("source", "input", "clock")})
                body["labels"] = [b"key=" + mark, mark.lstrip(b"=") + b"=value"]
            elif kind == "end":
                loss = {key: marked(key) for key in ("stage", "name", "message", "detail")}
                body["losses"].append({**loss, "severity": "warning", "count": 1})
            sys.stdout.buffer.write(msgpack.packb([kind, stream, body]))


def read_text(path: str) -> str:
    text = Path(path).read_bytes().decode()
    control = re.search(f".*{CONTROLS}", text)
    assert not control, control and control[0]
    return text


# Each reader gives the shape of a result, and its texts.
Reading = tuple[object, list[str]]


def read_terminal(path: str) -> Reading:
    lines = read_text(path).split("\n")
    return [line.count("\t") for line in lines], lines


def read_svg(path: str) -> Reading:
    elements = list(ElementTree.fromstring(read_text(path)).iter())
    shape = sorted((each.tag, sorted(each.attrib)) for each in elements)
    return shape, [each.text or "" for each in elements]


def read_csv(path: str) -> Reading:
    rows = list(csv.reader(read_text(path).splitlines(), strict=True))
    cells = [cell for row in rows for cell in row]
    assert not any(cell.lstrip().startswith("=") for cell in cells), cells
    return [len(row) for row in rows], cells


def read_json(path: str) -> Reading:
    leaves: list[Any] = []

    def gather(pairs: list[tuple[str, Any]]) -> None:
        leaves.extend(value for _, value in pairs)

    text, decoder = read_text(path), json.JSONDecoder(object_pairs_hook=gather)
    while text:
        text = text[decoder.raw_decode(text)[1] :].lstrip()
    return len(leaves), [leaf for leaf in leaves if isinstance(leaf, str)]


def read_sqlite(path: str) -> Reading:
    database = sqlite3.connect(path)
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    rows = {name: database.execute(f"SELECT * FROM {name}").fetchall() for name, in tables}
    cells = [cell for table in rows.values() for row in table for cell in row]
    shape = {name: len(table) for name, table in rows.items()}
    return shape, [cell for cell in cells if isinstance(cell, str)]


def compare(read: Callable[[str], Reading], hostile: str, harmless: str) -> None:
    shape, texts = read(hostile)
    assert shape == read(harmless)[0], (shape, read(harmless)[0])
    # Folded stacks write `;` as `:`, and a report may show only what follows the last slash.
    assert any(TEXT.rpartition("/")[2].partition(";")[0] in text for text in texts), texts


if __name__ == "__main__":
    if sys.argv[1] in MARKS:
        write_marked(MARKS[sys.argv[1]], sys.argv[2])
    else:
        compare(globals()[f"read_{sys.argv[1]}"], *sys.argv[2:])
