"""Reduces each output format to text that is free of the wording of messages."""

import base64
import gzip
import json
import re
import sqlite3
import subprocess
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

WORDING_KEYS = {"message", "template", "total", "detail", "description", "text"}
LOSS_KEYS = {"losses", "notes"}


def without_wording(value: Any, in_losses: bool = False) -> Any:
    if isinstance(value, list):
        return [without_wording(item, in_losses) for item in value]
    if isinstance(value, dict):
        return {
            key: without_wording(item, in_losses or key in LOSS_KEYS)
            for key, item in value.items()
            if not (in_losses and key in WORDING_KEYS)
        }
    return value


def text_of(path: Path) -> str:
    return path.read_text(errors="backslashreplace")


def report(path: Path) -> str:
    """The messages are the last sections of a text report."""
    return re.split(r"^(?:Lost or damaged|Notes)\b", text_of(path), flags=re.M)[0].rstrip()


def json_report(path: Path) -> str:
    return json.dumps(without_wording(json.loads(text_of(path))), indent=1)


def page(path: Path) -> str:
    """Only the data counts: the script around it is code."""
    lines = re.findall(r"<title>.*</title>", text_of(path))
    for name, data in re.findall(r'<script id="([^"]*)"[^>]*>(.*?)</script>', text_of(path), re.S):
        if name == "about":
            lines.append(json.dumps(without_wording(json.loads(data)), indent=1))
        else:
            lines += [name, hex_lines(zlib.decompress(base64.b64decode(data)))]
    return "\n".join(lines)


def picture(path: Path) -> str:
    """Only the frames count. The messages below them also set the picture's height."""
    return "\n".join(re.findall(r"<g\b.*?</g>", text_of(path), re.S))


def hex_lines(data: bytes) -> str:
    return data.hex("\n", -32)


def database(path: Path) -> str:
    lines = []
    with closing(sqlite3.connect(path)) as connection:
        connection.text_factory = bytes
        schema = connection.execute("SELECT type, name FROM sqlite_master ORDER BY name")
        for kind, name in schema.fetchall():
            lines.append(f"{kind} {name}")
            if kind != b"table":
                continue
            rows = connection.execute(f'SELECT * FROM "{name.decode()}"')
            columns = [column[0] for column in rows.description]
            lines.append(repr(columns))
            if name == b"stats":
                lines += [repr(without_wording(dict(zip(columns, row)), True)) for row in rows]
            else:
                lines += map(repr, rows)
    return "\n".join(lines)


def stream(path: Path) -> str:
    """Both builds' streams are read by the record-dump on PATH."""
    dump = subprocess.run(["record-dump", path], capture_output=True, check=False)
    return re.sub(
        r'^{"kind":"end".*$',
        lambda end: json.dumps(without_wording(json.loads(end[0]))),
        dump.stdout.decode(errors="backslashreplace"),
        flags=re.M,
    )


READERS: dict[str, Callable[[Path], str]] = {
    "text": report,
    "csv": text_of,
    "json": json_report,
    "folded": text_of,
    "html": page,
    "svg": picture,
    "pprof": lambda path: hex_lines(gzip.decompress(path.read_bytes())),
    "pftrace": lambda path: hex_lines(path.read_bytes()),
    "firefox": lambda path: json.dumps(json.loads(gzip.decompress(path.read_bytes())), indent=1),
    "sqlite": database,
    "autofdo": text_of,
    "bolt": text_of,
    "tps": stream,
}
