"""The corpus's large pprof profile to a report, beside Go's pprof."""

import shlex
from pathlib import Path

from harness import Bench, check, output_of, pipeline

HEAVIEST = "time.Now"


def run(bench: Bench) -> None:
    profile = bench.corpus / "pprof" / "large-cpu.pb.gz"
    quoted = shlex.quote(str(profile))
    command = f"pprof-tokenize {quoted} | frame-symbolize | profile-report"
    planned = output_of(pipeline(f"tracepipe -n {quoted}")).strip()
    check(shlex.split(planned) == shlex.split(command), "this is the pipeline that the driver runs")
    ours = pipeline(command)

    # `go tool pprof` would add the start of the go command to the peer's time.
    pprof = Path(output_of(pipeline("go env GOTOOLDIR")).strip()) / "pprof"
    peer = pipeline(f"{pprof} -symbolize=none -top {quoted}")

    for name, stages in (("tracepipe", ours), ("pprof", peer)):
        lines = output_of(stages).splitlines()
        heaviest = next(line for line in lines if line.endswith(HEAVIEST))
        check(heaviest.split()[0].startswith("205"), f"{name} gives {HEAVIEST} its 205 seconds")
    bench.compare("The large pprof profile to a report", ours, peer, "pprof -top", profile, 10)
