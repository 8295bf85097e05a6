"""Records V8's code events from headless Chromium: python3 -m sources.perfetto.v8_recording OUT"""

import subprocess
import sys
import tempfile
from pathlib import Path

from support.protobuf_files import field, varint

PATIENCE_SECONDS = 120

PAGE = r"""<!doctype html><meta charset="utf-8">
<script>
function größe(s) { return /(\d+)-([a-z]+)/.exec(s)[2].length; }
function 合計(n) { let t = 0; for (let i = 0; i < n; i++) t += größe(i + "-abc"); return t; }
const returns42 = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 127, 3, 2, 1, 0,
                   7, 5, 1, 1, 102, 0, 0, 10, 6, 1, 4, 0, 65, 42, 11];
const wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(returns42)));
合計(20000);
wasm.exports.f();
</script>
"""

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--single-process",  # or shutting down waits in vain for the data of ended renderers
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--dump-dom",
    "--user-data-dir=profile",
    "--js-flags=--perfetto-code-logger --always-sparkplug",
    "--trace-perfetto-config-file=config.pb",
    "--trace-startup-format=proto",
]


def trace_config() -> bytes:
    """Perfetto's TraceConfig: a buffer of 64 MiB, one data source, and a duration."""
    buffer = field(1, varint(1 << 3) + varint(64 * 1024))
    source = field(2, field(1, field(1, b"dev.v8.code")))
    return buffer + source + varint(3 << 3) + varint(PATIENCE_SECONDS * 1000)


def record(out: Path, folder: Path) -> None:
    """Chromium writes the trace as it shuts down, which it does once the page has loaded."""
    (folder / "page.html").write_text(PAGE, encoding="utf-8")
    (folder / "config.pb").write_bytes(trace_config())
    page = (folder / "page.html").as_uri()
    command = ["chromium", *FLAGS, f"--trace-startup-file={out}", page]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=PATIENCE_SECONDS, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        record(Path(sys.argv[1]).resolve(), Path(scratch))
