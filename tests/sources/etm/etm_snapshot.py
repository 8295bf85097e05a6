"""Writes trace snapshots, and reads them into the arguments of tests/programs/opencsd-list.c.

As a program, prints those arguments for a folder, one to a line."""

import configparser
import sys
from pathlib import Path

from sources.etm.etm_packets import Unit, dstream_blocks

CORE_TYPES = {"A": "Cortex-A53", "M": "Cortex-M33", "M7": "Cortex-M7"}
REGISTERS = list(Unit().registers)

Sections = dict[str, dict[str, str]]


def write_ini(path: Path, sections: Sections) -> None:
    with path.open("w") as file:
        for name, entries in sections.items():
            print(f"[{name}]", *map("=".join, entries.items()), "", sep="\n", file=file)


def write_snapshot(
    folder: Path,
    units: list[Unit],
    trace: bytes,
    images: dict[int, bytes],
    form: str = "source_data",
) -> Path:
    """One buffer, named `trace`, and a core for each unit. `images` is by address. For the form
    dstream_coresight, give the port's stream: the probe's own bytes are added here."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "trace.bin").write_bytes(dstream_blocks(trace) if "dstream" in form else trace)
    dumps: Sections = {}
    for address, image in images.items():
        (folder / f"{address:x}.bin").write_bytes(image)
        dumps[f"dump{len(dumps)}"] = {"file": f"{address:x}.bin", "address": hex(address)}

    cores = {f"cpu{number}": f"etm{number}" for number in range(len(units))}
    for (core, source), unit in zip(cores.items(), units):
        device = {"name": core, "class": "core", "type": CORE_TYPES[unit.profile]}
        write_ini(folder / f"{core}.ini", {"device": device, **dumps})
        device = {"name": source, "class": "trace_source", "type": "ETE" if unit.ete else "ETM4"}
        registers = {name: hex(value) for name, value in unit.registers.items()}
        write_ini(folder / f"{source}.ini", {"device": device, "regs": registers})

    devices = {name: f"{name}.ini" for name in [*cores, *cores.values()]}
    index = {"snapshot": {"version": "1.0"}, "device_list": devices}
    write_ini(folder / "snapshot.ini", {**index, "trace": {"metadata": "trace.ini"}})
    write_ini(
        folder / "trace.ini",
        {
            "trace_buffers": {"buffers": "buffer0"},
            "buffer0": {"name": "trace", "file": "trace.bin", "format": form},
            "source_buffers": {source: "trace" for source in cores.values()},
            "core_trace_sources": cores,
        },
    )
    return folder


def read_ini(path: Path) -> Sections:
    parser = configparser.ConfigParser(delimiters=["="], strict=False)
    parser.read(path)
    return {
        name: {key.split("(")[0]: value for key, value in parser[name].items()}
        for name in parser.sections()
    }


def opencsd_arguments(folder: Path) -> list[str]:
    """For a snapshot of one buffer, whose cores are alike and list whole files as their dumps."""
    index = read_ini(folder / "snapshot.ini")
    buffer = read_ini(folder / index["trace"]["metadata"])["buffer0"]
    devices = [read_ini(folder / name) for name in index["device_list"].values()]
    core = next(device for device in devices if device["device"]["class"] == "core")
    profile = {name: key for key, name in CORE_TYPES.items()}.get(core["device"]["type"], "A")

    trace = folder / buffer["file"]
    if buffer["format"] == "dstream_coresight":  # OpenCSD's library takes only the port's stream
        blocks, trace = trace.read_bytes(), trace.with_suffix(".port")
        trace.write_bytes(b"".join(blocks[at:at + 504] for at in range(0, len(blocks), 512)))

    arguments = [buffer["format"], str(trace)]
    for device in devices:
        if device["device"]["class"] == "trace_source":
            values = [device["regs"].get(name.lower(), "0") for name in REGISTERS]
            arguments += ["unit", profile, *values]
    for name, dump in core.items():
        if name.startswith("dump"):
            arguments += ["image", dump["address"], str(folder / dump["file"])]
    return arguments


if __name__ == "__main__":
    print("\n".join(opencsd_arguments(Path(sys.argv[1]))))
