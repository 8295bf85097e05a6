"""Seeds for Chrome's JSON traces and V8's profiles."""

import json
from collections.abc import Iterator


def event(phase: str, ts: float, name: str = "a", **fields: object) -> dict[str, object]:
    return {"ph": phase, "ts": ts, "name": name, "pid": 1, "tid": 0, **fields}


def node(number: int, name: str, **fields: object) -> dict[str, object]:
    frame = {"functionName": name, "url": "file:///a.js", "lineNumber": 1, "columnNumber": 2}
    return {"id": number, "callFrame": frame, **fields}


def chrome_seeds() -> Iterator[bytes]:
    slices = [event("X", ts, dur=dur, tts=1, tdur=2) for ts, dur in ((-1, 9), (2, 7), (2, 20.5))]
    slices += [event("B", 1), event("B", 2, "b"), event("E", 3), event("E", 4, "")]
    slices += [event("i", 5, s="p"), event("X", 0, "Total a", dur=1, args={"avg ms": 0})]
    others = [event(phase, ts, cat="c", id=1) for ts, phase in enumerate("bbneeSF")]
    others += [event("b", 1, id2={"local": "0x1"}), event("C", 1, args={"x": 1, "y": "0.5"})]
    others += [event("M", 0, "thread_name", tid="t", args={"name": "n"})]
    nodes = [node(1, "(root)", children=[2]), node(3, "f", parent=2)]
    nodes += [node(2, "", positionTicks=[{"line": 3, "ticks": 1}])]
    profile = {"nodes": nodes, "startTime": 1, "endTime": 9, "samples": [2, 3, 1]}
    data = {"cpuProfile": profile, "timeDeltas": [3, -1, 2], "lines": [0, 4, 0]}
    names = "Profile", "ProfileChunk"
    chunks = [event("P", 1, name, id=1, args={"data": data}) for name in names]
    head = node(1, "(root)", selfSize=0, children=[node(2, "f", selfSize=8, children=[])])
    profile = dict(profile, timeDeltas=[1, 2, 3])
    documents = [slices, {"traceEvents": others}, chunks, profile]
    for document in *documents, {"head": head, "samples": [{"nodeId": 2}]}:
        yield json.dumps(document, separators=(",", ":")).encode()
    yield b'{"traceEvents":[{"ph":"X","args":{"a":NaN},"ts":1e3,"dur":"2"},],"a":1}'
