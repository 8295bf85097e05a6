"""saved_text.py same|ambiguous: saves each text input in other ways, and checks that it gives the
same result, or a message with the cause and the line."""

import gzip
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.damage_samples import snapshot
from sources.perf.perf_data import Recording

MARK = b"\xef\xbb\xbf"
FRAMES = """{"kind":"mapping","id":1,"type":"kernel","name":"[kernel.kallsyms]"}
{"kind":"frame","id":1,"type":"kernel","mapping":1,"rel_pc":"0xffffffffa1000b10"}
{"kind":"frame","id":2,"type":"managed","name":"x.y.z"}
{"kind":"callsite","id":1,"frame":1}
{"kind":"callsite","id":2,"frame":2,"parent":1}
{"kind":"event","id":1,"name":"cpu-clock"}
{"kind":"total","event_id":1,"callsite":2,"count":1,"weight":1}
"""
FOLD = "| stack-fold --root none"


@dataclass
class Text:
    path: str
    content: str
    command: str
    expected: str  # a part of what the command prints
    hex_digits: str = r"(?<=0x)\w+"


def texts():
    for name, content in snapshot("source_data").beside.items():
        if name.endswith(".ini"):
            command = "etm-tokenize snapshot | etm-decode | record-dump --kind range --fields start"
            yield Text(f"snapshot/{name}", content.decode(), command, "0x1000\n" * 21)
    yield Text("stacks", "main;run it 12\nmain;é 3\nmain 4\n",
               f"tracepipe --format tps stacks {FOLD}", "main 4\nmain;run it 12\nmain;é 3\n")
    yield Text("stacks", "main;run it 12\nmain 4\n",
               f"folded-tokenize stacks {FOLD}", "main 4\nmain;run it 12\n")
    yield Text("rows", '{"kind":"sample","stack":["a b"],"weight":"0xab"}\n' * 2,
               f"tracepipe --format tps rows {FOLD}", "a b 342\n")
    yield Text("rows", '{"kind":"sample","stack":["a b"],"weight":"0xab"}\n' * 2,
               f"record-load rows {FOLD}", "a b 342\n")
    script = "# header\n" + "a b 7 1.000000: 2 cycles:\n\t1a f+0x1b (/a)\n\t2b main (/a)\n\n" * 2
    yield Text("script", script, f"tracepipe --format tps script {FOLD}", "main;f 4\n")
    marks = "a-7 [000] 1.0: tracing_mark_write: B|7|f g\na-7 [000] 1.5: tracing_mark_write: E\n"
    yield Text("atrace", marks, f"tracepipe --format tps atrace {FOLD}", "f g 500000000\n")
    perf_map = "1a00 f0 one name\n2b00 1c other\n3c00 e last\n"
    yield Text("perf-7.map", perf_map, "tracepipe --format folded --root none perf.data",
               "last;other;one name 1\n", r"(?m)^\w+ \w+")
    yield Text("perf-7.map", perf_map, "jit-tokenize perf-7.map | record-dump --fields size,name "
               "--kind code_change", "240\tone name\n28\tother\n14\tlast\n", r"(?m)^\w+ \w+")
    yield Text("kallsyms", "ffffffffa1000a00 T first\nffffffffa1000b00 t second\t[ext4]\n",
               f"record-load frames | frame-symbolize --kallsyms kallsyms {FOLD}", "second;",
               r"(?m)^\w+")
    yield Text("mapping", "com.app.Cart -> x.y:\n    1:2:void add():7:8 -> z\n",
               f"record-load frames | frame-symbolize -q --r8-map mapping {FOLD}",
               ";com.app.Cart.add 1")  # fmt: skip


def with_hex(text, change):
    return re.sub(text.hex_digits, lambda digits: change(digits[0]), text.content).encode()


def harmless_forms(text):
    plain = text.content.encode()
    upper = with_hex(text, str.upper).replace(b"0x", b"0X")
    messy = MARK + b"\r\n" + upper.replace(b"\n", b" \r\n\r\n").rstrip()
    return {
        "with CRLF": plain.replace(b"\n", b"\r\n"),
        "with CRLF made twice": plain.replace(b"\n", b"\r\r\n"),
        "with a mark": MARK + plain,
        "with a mark on each line": MARK + plain.replace(b"\n", b"\n" + MARK),
        "with blank lines": b"\n \n" + plain.replace(b"\n", b"\n\n\t\n"),
        "with trailing blanks": plain.replace(b"\n", b" \t \n"),
        "with blanks after the CR": plain.replace(b"\n", b"\r \n"),
        "with upper-case hex": upper,
        "with no final newline": plain.rstrip(),
        "with gzip": gzip.compress(plain),
        "with all of that": gzip.compress(messy),
    }


def ambiguous_forms(text):
    """Each with the parts of its message."""
    first, _, rest = text.content.partition("\n")
    for encoding in "UTF-16", "UTF-32":
        for order in "", "LE", "BE":
            yield text.content.encode(encoding + order), "line 1", encoding
    yield text.content.replace("\n", "\r").encode(), "line 1", "CR alone"
    yield f"\n{first}\r{rest}".encode(), "line 2", "CR alone"


def run(text, content):
    Path(text.path).write_bytes(content)
    command = ["bash", "-o", "pipefail", "-c", text.command]
    result = subprocess.run(command, capture_output=True, errors="replace", timeout=300)
    Path(text.path).write_text(text.content)
    return result


def check_same(text):
    clean = run(text, text.content.encode())
    for how, content in harmless_forms(text).items():
        result = run(text, content)
        is_same = (result.stdout, result.stderr) == (clean.stdout, clean.stderr)
        if text.expected not in result.stdout or not is_same:
            yield f"{how}: {result.stdout!r} {result.stderr}"


def check_ambiguous(text):
    for content, *parts in ambiguous_forms(text):
        result = run(text, content)
        if result.returncode > 1 or not all(part in result.stderr for part in parts):
            yield f"expected {parts} for {content[:24]!r}: {result.stderr}"


def main(check_name):
    check = {"same": check_same, "ambiguous": check_ambiguous}[check_name]
    recording = Recording()
    recording.mmap(0, 7, 0x1000, 0x8000, "//anon", offset=0x1000)
    recording.sample(1, 7, [0x1A10, 0x2B10, 0x3C08])
    recording.write("perf.data")
    Path("frames").write_text(FRAMES)
    faults = [f"{text.command}: {text.path}: {fault}" for text in texts() for fault in check(text)]
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
