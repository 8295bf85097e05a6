"""Writes Perfetto traces, pprof profiles and Android Studio's recordings, for tests.

Messages are given in protobuf's text format, and protoc encodes them against schemas/.
"""

import struct
import subprocess
import zlib
from collections.abc import Iterable
from pathlib import Path

SCHEMAS = Path(__file__).resolve().parents[2] / "schemas"


def encode(message_type: str, text: str) -> bytes:
    schema = message_type.partition(".")[0] + ".proto"
    command = ["protoc", f"--proto_path={SCHEMAS}", f"--encode={message_type}", schema]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def quoted(content: bytes | str) -> str:
    data = content.encode() if isinstance(content, str) else content
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


def deflated(packets: bytes) -> bytes:
    """One packet that holds others."""
    return field(1, field(50, zlib.compress(packets)))


def profile(text: str, strings: Iterable[str]) -> bytes:
    """A pprof profile. Its first string has index 1."""
    table = "".join(f" string_table: {quoted(string)}" for string in ["", *strings])
    return encode("pprof.Profile", text + table)


def studio_recording(records: Iterable[str]) -> bytes:
    encoded = [encode("simpleperf_report.Record", record) for record in records]
    body = b"".join(struct.pack("<I", len(record)) + record for record in [*encoded, b""])
    return b"SIMPLEPERF" + struct.pack("<H", 1) + body


class Trace:
    """A Perfetto trace. Packets go to `sequence`, which starts with a cleared state."""

    def __init__(self) -> None:
        self.packets: list[str] = []
        self.sequence = 1
        self.last_iid = 100
        self.packet("sequence_flags: 1")

    def packet(self, text: str, ts: int | None = None) -> None:
        timestamp = "" if ts is None else f"timestamp: {ts}"
        envelope = f"trusted_packet_sequence_id: {self.sequence} {timestamp}"
        self.packets.append(f"packet {{ {envelope} {text} }}")

    def intern(self, table: str, text: str) -> int:
        self.last_iid += 1
        self.packet(f"interned_data {{ {table} {{ iid: {self.last_iid} {text} }} }}")
        return self.last_iid

    def thread(self, uuid: int, pid: int, tid: int, name: str, more: str = "") -> None:
        thread = f"pid: {pid} tid: {tid} thread_name: {quoted(name)} {more}"
        self.packet(f"track_descriptor {{ uuid: {uuid} thread {{ {thread} }} }}")

    def begin(self, ts: int, uuid: int, name: bytes | str, envelope: str = "") -> None:
        event = f"type: 1 track_uuid: {uuid} name: {quoted(name)}"
        self.packet(f"track_event {{ {event} }} {envelope}", ts)

    def end(self, ts: int, uuid: int, envelope: str = "") -> None:
        self.packet(f"track_event {{ type: 2 track_uuid: {uuid} }} {envelope}", ts)

    def legacy(self, ts: int, phase: str, name: str, more: str = "") -> None:
        """An event of the sequence's thread."""
        legacy = f"legacy_event {{ phase: {ord(phase)} {more} }}"
        self.packet(f"track_event {{ name: {quoted(name)} {legacy} }}", ts)

    def markers(self, markers: Iterable[tuple[int, int, str]], more: str = "") -> None:
        """An ftrace bundle, from the time, thread and text of each atrace marker."""
        events = "".join(
            f"event {{ timestamp: {ts} pid: {tid} print {{ buf: {quoted(text + chr(10))} }} }}"
            for ts, tid, text in markers
        )
        self.packet(f"ftrace_events {{ {events} {more} }}")

    def mapping(self, path: str, build_id: bytes = b"", more: str = "") -> int:
        parts = [self.intern("mapping_paths", f"str: {quoted(p)}") for p in path.split("/")[1:]]
        build = self.intern("build_ids", f"str: {quoted(build_id)}")
        return self.intern("mappings", f"path_string_ids: {parts} build_id: {build} {more}")

    def frame(self, name: bytes | str, mapping: int = 0, rel_pc: int = 0, line: int = 0) -> int:
        function = self.intern("function_names", f"str: {quoted(name)}")
        place = f"mapping_id: {mapping} rel_pc: {rel_pc} line_number: {line}"
        return self.intern("frames", f"function_name_id: {function} {place}")

    def callstack(self, *frames: int) -> int:
        """The root comes first."""
        return self.intern("callstacks", f"frame_ids: {list(frames)}")

    def sample(self, ts: int, callstack: int, pid: int = 10, more: str = "") -> None:
        sample = f"pid: {pid} tid: {pid} callstack_iid: {callstack} {more}"
        self.packet(f"sequence_flags: 2 perf_sample {{ {sample} }}", ts)

    def isolate(self, start: int, size: int, pid: int = 10, more: str = "") -> int:
        code_range = f"code_range {{ base_address: {start} size: {size} }}"
        return self.intern("v8_isolate", f"pid: {pid} {code_range} {more}")

    def js_code(
        self, ts: int, isolate: int, name: str, start: int, size: int, tier: int = 2
    ) -> None:
        """The name is in Latin-1 if that can hold it, as in V8."""
        if max(name, default="") < "\u0100":
            text = f"latin1: {quoted(name.encode('latin-1'))}"
        else:
            text = f"utf16_le: {quoted(name.encode('utf-16-le', 'surrogatepass'))}"
        name_iid = self.intern("v8_js_function_name", text)
        function = self.intern("v8_js_function", f"v8_js_function_name_iid: {name_iid}")
        code = f"v8_isolate_iid: {isolate} tid: 10 v8_js_function_iid: {function} tier: {tier}"
        place = f"instruction_start: {start} instruction_size_bytes: {size}"
        self.packet(f"v8_js_code {{ {code} {place} }}", ts)

    def encoded(self) -> bytes:
        return encode("perfetto.Trace", "\n".join(self.packets))
