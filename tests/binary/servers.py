"""servers.py BINARY BUILD_ID ADDRESS: tests frame-symbolize with debuginfod servers on loopback.

The stream has three libraries that no server has, and then BINARY, in which ADDRESS is `busy`."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

BINARY, BUILD_ID, ADDRESS = sys.argv[1:]


class HasBinary(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path != f"/buildid/{BUILD_ID}/executable":
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(Path(BINARY).read_bytes())

    def log_message(self, *_: object) -> None:
        pass


def symbolize(cache: str, *ports: int, timeout: int = 120) -> tuple[bool, str]:
    """Returns whether `busy` was named, and the warnings."""
    rows: list[dict[str, object]] = []
    for number, build_id in enumerate(["11" * 20, "22" * 20, "33" * 20, BUILD_ID], 1):
        name = f"/gone/{number}"
        rows.append({"kind": "mapping", "id": number, "name": name, "build_id": build_id})
        rows.append({"kind": "frame", "id": number, "mapping": number, "rel_pc": f"0x{ADDRESS}"})
    done = subprocess.run(
        "record-load | frame-symbolize | record-dump --kind frame --fields name",
        shell=True,
        input="\n".join(map(json.dumps, rows)),
        env=os.environ
        | {
            "DEBUGINFOD_URLS": " ".join(f"http://127.0.0.1:{port}" for port in ports),
            "DEBUGINFOD_TIMEOUT": str(timeout),
            "DEBUGINFOD_CACHE_PATH": cache,
            "no_proxy": "127.0.0.1",
        },
        capture_output=True,
        text=True,
        check=True,
    )
    return "busy" in done.stdout, done.stderr


def new_cache() -> str:
    return tempfile.mkdtemp(dir=os.getcwd())


def count_connections(listener: socket.socket) -> int:
    count = 0
    while select.select([listener], [], [], 0)[0]:
        listener.accept()[0].close()
        count += 1
    return count


def main() -> None:
    server = HTTPServer(("127.0.0.1", 0), HasBinary)
    Thread(target=server.serve_forever, daemon=True).start()
    filled = new_cache()
    named, warnings = symbolize(filled, server.server_port)
    assert named and "DEBUGINFOD" not in warnings, warnings

    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        port = refusing.getsockname()[1]
        named, warnings = symbolize(new_cache(), port)
        assert not named and "refused the connection" in warnings, warnings

        # The cache still serves once the server is dropped.
        subprocess.run(["rm", "-r", Path(filled, "11" * 20)], check=True)
        named, warnings = symbolize(filled, port)
        assert named and "refused the connection" in warnings, warnings

    with socket.create_server(("127.0.0.1", 0), backlog=64) as silent:
        port = silent.getsockname()[1]
        named, warnings = symbolize(new_cache(), port, timeout=1)
        assert not named and "did not answer" in warnings, warnings
        assert count_connections(silent) == 1

        # Of two servers, the silent one gets one short trial, and the other is still asked.
        named, warnings = symbolize(new_cache(), port, server.server_port, timeout=5)
        assert named and "did not answer" in warnings, warnings
        assert count_connections(silent) == 2


main()
