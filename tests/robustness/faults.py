"""faults.py CHECK: puts every tool, and the driver with every sink, through one kind of fault.

It runs in a folder that holds the inputs which faults.bats makes. Signals go only to the processes
that it has started.
"""

import fcntl
import os
import resource
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

PATIENCE_SECONDS = 120
PIPE_SIZE = 1 << 20  # what the tools ask for
OLD = b"the old output"
OUT = Path("out/result")
SCRATCH = Path("scratch")


class Job(NamedTuple):
    command: str
    input: str

    def words(self, *more: str) -> list[str]:
        return [*self.command.split(), "--quiet", *more]


ROOT = Path(os.environ["ROOT"])
TOOL_NAMES = sorted({source.stem for source in ROOT.glob("tools/*.c")} - {"tracepipe"})

# A tool reads the sample that the driver would give it, or else a stream of named calls.
SAMPLES = ["calls.trace", "etm.data", "calls.folded", "trace.json", "chains.txt", "samples.data"]
SAMPLES += ["calls.pftrace", "calls.pb", "calls.jsonl", "atrace.txt"]
SAMPLES += sorted(str(path) for path in ROOT.glob("tests/sources/*/sample.*"))
EXCEPTIONS = [
    Job("autofdo-export", "decoded.tps"),
    Job("etm-decode", "snapshot.tps"),
    Job("frame-intern", "raw.tps"),
    Job("frame-unwind", "raw.tps"),
    Job("jit-resolve", "raw.tps"),
    Job("jit-tokenize", "jit-42.dump"),
    Job("profile-diff calls.tps", "calls.trace"),
]


def planned_tools(*arguments: str) -> list[str]:
    plan = subprocess.check_output(["tracepipe", "--dry-run", *arguments], text=True)
    return [Path(shlex.split(stage)[0]).name for stage in plan.split(" | ")]


def job_of_each_tool() -> dict[str, Job]:
    jobs = {name: Job(name, "calls.tps") for name in TOOL_NAMES}
    for job in [*(Job(planned_tools(path)[0], path) for path in SAMPLES), *EXCEPTIONS]:
        jobs[job.words()[0]] = job
    return jobs


def format_of_each_sink() -> list[str]:
    """The first format of each sink that can take named calls."""
    usage = subprocess.check_output(["tracepipe", "--help"], text=True)
    choices = usage.partition("\n  --format ")[2].partition("write this format")[0]
    formats: dict[str, str] = {}
    for name in "".join(choices.split()).split("|"):
        formats.setdefault(planned_tools("--format", name, "calls.trace")[-1], name)
    return [name for tool, name in formats.items() if TOOLS[tool].input == "calls.tps"]


TOOLS = job_of_each_tool()
FORMATS = format_of_each_sink()
JOBS = [
    *TOOLS.values(),
    *(Job(f"tracepipe --format {name}", "calls.trace") for name in FORMATS),
    Job("tracepipe --format folded --jobs 3 calls.tps odd.trace", "calls.trace"),
    Job("tracepipe --format tps --aggregate --jobs 3 calls.tps odd.trace", "calls.trace"),
]

Process = subprocess.Popen[bytes]


def start(words: list[str], file_limit: int | None = None, **options: Any) -> Process:
    def prepare() -> None:
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        if file_limit is not None:  # writes past it fail as on a full disk
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

    print(*words)
    OUT.write_bytes(OLD)
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
    return subprocess.Popen(
        words, stderr=subprocess.PIPE, preexec_fn=prepare, start_new_session=True, **options
    )


def leftovers() -> list[Path]:
    return [*OUT.parent.glob(".*"), *OUT.parent.glob("*-journal"), *SCRATCH.iterdir()]


def finish(process: Process, status: int, message: str = "", may_litter: bool = False) -> bytes:
    """Every child shares stderr, so its end shows that none lingers."""
    try:
        output, errors = process.communicate(timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert process.returncode == status, (process.returncode, errors)
    assert len(errors.splitlines()) == bool(message) and message.encode() in errors, errors
    assert status == 0 or OUT.read_bytes() == OLD
    assert may_litter or not leftovers(), leftovers()
    for path in leftovers():
        path.unlink()
    return output


def plain_result(job: Job) -> bytes:
    """What it writes for its input on stdin, when nothing is amiss."""
    with open(job.input, "rb") as file:
        return finish(start(job.words("-"), stdin=file), 0)


def states_in_session(leader: int) -> dict[int, str]:
    states = {}
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError):  # it has just ended
            if os.getsid(pid) == leader:
                states[pid] = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    return states


def settle(process: Process, is_ready: Callable[[], object] = lambda: True) -> list[int]:
    """Waits until it and its children all wait or have ended, and returns the children."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    previous: dict[int, str] = {}
    while time.monotonic() < deadline:
        states = states_in_session(process.pid) if is_ready() else {}
        if states and states == previous and set(states.values()) <= set("SZ"):
            return [pid for pid in states if pid != process.pid]
        previous = states
        time.sleep(0.002)
    raise TimeoutError(process.args)


@contextmanager
def open_pipe(path: str) -> Iterator[int]:
    """A pipe that holds the file, and does not end before the block does."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    os.write(writer, Path(path).read_bytes())
    yield reader
    os.close(reader)
    os.close(writer)


def every_tool() -> None:
    assert {"folded", "sqlite", "tps"} <= set(FORMATS), FORMATS
    for name, job in TOOLS.items():
        has_sample = job.input != "calls.tps"
        assert has_sample or not name.endswith("-tokenize"), f"no sample.* is read by {name}"


def full_disk() -> None:
    for job in JOBS:
        finish(start(job.words(job.input, "-o", "/dev/full")), 1, "No space left on device")
        size = len(finish(start(job.words(job.input)), 0))
        for limit in (0, size // 2):
            finish(start(job.words(job.input, "-o", str(OUT)), limit), 1, ": cannot write: ")


def full_scratch() -> None:
    spooling = ("etm-tokenize", "perf-tokenize", "pprof-tokenize", "record-filter --from draw")
    for job in [*JOBS, Job(spooling[-1], "calls.tps")]:
        if job.command in spooling or "sqlite" in job.command:
            with subprocess.Popen(["gzip", "-c", job.input], stdout=subprocess.PIPE) as packer:
                process = start(job.words("-", "-o", "/dev/null"), 64, stdin=packer.stdout)
                finish(process, 1, str(SCRATCH))


def closed_pipe() -> None:
    reader, writer = os.pipe()
    os.close(reader)
    for job in JOBS:
        finish(start(job.words(job.input), stdout=writer), -signal.SIGPIPE)


def unwritable() -> None:
    for job in JOBS:
        for target in ("absent/result", f"{OUT}/result", "loop"):
            finish(start(job.words(job.input, "-o", target)), 1, f"{target}: cannot write")


def fatal_signals() -> None:
    for job in JOBS:
        for number in (signal.SIGTERM, signal.SIGHUP):
            with open_pipe(job.input) as pipe:
                process = start(job.words("-", "-o", str(OUT)), stdin=pipe)
                settle(process, leftovers)
                process.send_signal(number)
                finish(process, -number)


def interrupt() -> None:
    for job in JOBS:
        expected = plain_result(job)
        with open_pipe(job.input) as pipe:
            process = start(job.words("-", "-o", str(OUT)), stdin=pipe)
            settle(process, leftovers)
            os.killpg(process.pid, signal.SIGINT)
            settle(process)
        finish(process, 0)
        assert OUT.read_bytes() == expected


def interrupt_while_loading() -> None:
    """A FIFO in place of the mapping file holds frame-symbolize up before it reads its input."""
    with open_pipe("calls.trace") as pipe:
        words = f"tracepipe --quiet --r8-map fifo --format folded - -o {OUT}".split()
        process = start(words, stdin=pipe)
        settle(process, leftovers)
        os.killpg(process.pid, signal.SIGINT)
        settle(process)
        assert process.poll() is None
        Path("fifo").write_text("app.Unused -> a:\n")
    finish(process, 0)
    assert OUT.read_bytes() == Path("calls.folded").read_bytes()


def interrupt_twice() -> None:
    for job in JOBS:
        with open_pipe(job.input) as pipe:
            process = start(job.words("-", "-o", str(OUT)), stdin=pipe)
            for _ in range(2):
                settle(process, leftovers)
                os.killpg(process.pid, signal.SIGINT)
            finish(process, -signal.SIGINT)


def stop_inside_record() -> None:
    """A stage that outlived its writer, however briefly, would warn of a cut input."""
    Path("cut.trace").write_bytes(Path("calls.trace").read_bytes()[:-5])
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for name in FORMATS:
        with open_pipe("cut.trace") as pipe:
            process = start(f"tracepipe --format {name} - -o {OUT}".split(), stdin=pipe)
            settle(process, leftovers)
            # On their one core, each stage now runs as soon as a signal of the driver wakes it.
            os.sched_setscheduler(process.pid, os.SCHED_IDLE, os.sched_param(0))
            process.terminate()
            finish(process, -signal.SIGTERM)


def kill_member(options: str, index: int) -> int:
    """Kills one process of a driver with two live inputs, and returns how many it had."""
    with open_pipe("calls.trace") as first, open_pipe("live.data") as second:
        words = f"tracepipe --quiet --jobs 2 - /dev/fd/{second} -o {OUT} {options}".split()
        process = start(words, stdin=first, pass_fds=[second])
        members = [process.pid, *settle(process, leftovers)]
        name = Path(f"/proc/{members[index]}/comm").read_text().strip()
        os.kill(members[index], signal.SIGKILL)
        if members[index] == process.pid:
            finish(process, -signal.SIGKILL)
            return len(members)

        _, errors = process.communicate(timeout=PATIENCE_SECONDS)
        named = "the " if name == "tracepipe" else name  # its own children copy between pipes
        deaths = [line for line in errors.decode().splitlines() if "killed by signal 9" in line]
        assert len(deaths) == 1 and deaths[0].startswith(f"tracepipe: {named}"), errors
        assert process.returncode == 1 and OUT.read_bytes() == OLD
        assert len(leftovers()) <= (name in ("stack-fold", "sqlite-export")), leftovers()
        for path in leftovers():
            path.unlink()
        return len(members)


def killed_stage() -> None:
    for options in ("--format sqlite --merge", "--format folded --keep-going -o out/second"):
        for index in range(1, kill_member(options, 0)):
            kill_member(options, index)
            assert not Path("out/second").exists()


def non_blocking() -> None:
    for job in JOBS:
        expected = plain_result(job)
        source, feed = os.pipe2(os.O_NONBLOCK)
        drain, sink = os.pipe()
        fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        os.set_blocking(sink, False)
        filler = os.write(sink, bytes(PIPE_SIZE))

        process = start(job.words("-"), stdin=source, stdout=sink)
        os.close(sink)
        settle(process)
        fcntl.fcntl(feed, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        os.write(feed, Path(job.input).read_bytes())
        os.close(feed)
        os.close(source)
        settle(process)
        with open(drain, "rb") as file:
            output = file.read()[filler:]
        finish(process, 0)
        assert output == expected


def special_targets() -> None:
    for job in JOBS:
        expected = finish(start(job.words(job.input)), 0)
        finish(start(job.words(job.input, "-o", "/dev/null")), 0)

        finish(start(job.words(job.input, "-o", "dangling")), 0)
        assert Path("dangling").is_symlink() and Path("out/new").read_bytes() == expected
        Path("out/new").unlink()

        process = start(job.words(job.input, "-o", "fifo"))
        assert Path("fifo").read_bytes() == expected
        finish(process, 0)

        for name in ("/dev/stdout", "to-stdout"):
            with open(OUT, "ab") as log:
                finish(start(job.words(job.input, "-o", name), stdout=log), 0)
            assert OUT.read_bytes() == OLD + expected

        ours, theirs = socket.socketpair()
        with ours, theirs, ours.makefile("rb") as file:
            process = start(job.words(job.input, "-o", "/dev/fd/1"), stdout=theirs)
            theirs.close()
            assert file.read() == expected
        finish(process, 0)


def onto_input() -> None:
    refusal = "the output is also an input"
    Path("link").symlink_to(OUT)
    os.link(OUT, "hard-link")
    for job in JOBS:
        finish(start(job.words("link", "-o", "hard-link")), 2, refusal)
        with open(OUT, "rb") as file:
            operands = ["-"] if " " in job.command and ".tps" in job.command else []
            finish(start(job.words(*operands, "-o", "link"), stdin=file), 2, refusal)

    side_inputs = {
        "frame-symbolize": ["--r8-map=", "--kallsyms=", "--vmlinux="],
        "jit-resolve": ["--jitdump=", "--perf-map=", "--perf-map=42="],
        "etm-decode": ["--vmlinux="],
        "autofdo-export": ["--vmlinux="],
        "profile-diff calls.tps": ["--base-r8-map=", "--new-r8-map=", "--r8-map="],
        "tracepipe --format text": ["--r8-map=", "--kallsyms=", "--jitdump=", "--perf-map=42="],
    }
    for command, options in side_inputs.items():
        for option in options:
            words = [*command.split(), "calls.tps", f"{option}link", "-o", str(OUT)]
            finish(start(words), 2, refusal)


if __name__ == "__main__":
    OUT.parent.mkdir()
    OUT.touch()
    SCRATCH.mkdir()
    os.environ["TMPDIR"] = str(SCRATCH)
    os.mkfifo("fifo")
    for link, target in {"loop": "loop", "dangling": "out/new", "to-stdout": "/dev/stdout"}.items():
        os.symlink(target, link)
    globals()[sys.argv[1]]()
