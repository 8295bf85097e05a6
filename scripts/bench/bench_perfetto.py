"""The corpus's Chrome trace to a report, beside protoc, and its memory when repeated 100 times."""

import gzip
import json
from pathlib import Path

from harness import Bench, check, output_of, peak_memory, pipeline

TRACE = "real/chrome-track-event.pftrace.gz"
REPEATS = 100


def repeat(trace: Path, out: Path) -> None:
    content = trace.read_bytes()
    with out.open("wb") as file:
        for _ in range(REPEATS):
            file.write(content)


def run(bench: Bench) -> None:
    folder = bench.corpus / "perfetto"
    expected = json.loads((folder / "EXPECTED.json").read_text())["files"][TRACE]
    packed = (folder / TRACE).read_bytes()
    trace = bench.made("chrome.pftrace", lambda path: path.write_bytes(gzip.decompress(packed)))
    repeated = bench.made(f"chrome-{REPEATS}.pftrace", lambda path: repeat(trace, path))

    # protoc reads only its standard input.
    peer = [["sh", "-c", f"exec protoc --decode_raw <{trace}"]]
    decoded = output_of(peer).splitlines()
    report = json.loads(output_of(pipeline(f"tracepipe {trace} --format json")))
    check(report["count"] == expected["slices"], "every slice is in the report")
    check(decoded.count("1 {") == expected["packets"], "protoc decodes every packet")

    work = f"{expected['packets']:,} packets of a Chrome trace to a report"
    ours = pipeline(output_of(pipeline(f"tracepipe -n {trace}")).strip())
    bench.compare(work, ours, peer, "protoc --decode_raw", trace, target=4)

    # One run gives both the answer and the memory.
    stream = Path("repeated.tps")
    memory = peak_memory(pipeline(f"perfetto-tokenize {repeated} -o {stream}"))
    packets = output_of(pipeline(f"record-dump --kind fact --fields key,value {stream}"))
    stream.unlink()
    check(f"packets\t{REPEATS * expected['packets']}\n" in packets, "every repeat is read")
    bench.at_most(f"Memory on that trace repeated {REPEATS} times", memory, 64, "MiB")
