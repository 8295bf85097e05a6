"""merge_shuffles.py OPTION STREAM...: aggregates the streams in seeded random trees, and fails
unless each tree gives the bytes that one flat merge does."""

import io
import random
import subprocess
import sys
from pathlib import Path

import msgpack

SEEDS = 12
ANY_BYTES = "surrogateescape"  # names need not be UTF-8


def merge(data: bytes, *options: str) -> bytes:
    command = ["record-merge", "--aggregate", *options]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def records_of(stream: bytes) -> list[list[object]]:
    return list(msgpack.Unpacker(io.BytesIO(stream), unicode_errors=ANY_BYTES))


def interleave(streams: list[bytes], dice: random.Random) -> bytes:
    queues = {number: records_of(stream) for number, stream in enumerate(streams, 1)}
    output = bytearray()
    while queues:
        number = dice.choice(list(queues))
        kind, _, body = queues[number].pop(0)
        output += msgpack.packb([kind, number, body], unicode_errors=ANY_BYTES)
        if not queues[number]:
            del queues[number]
    return bytes(output)


def main() -> None:
    option, *paths = sys.argv[1:]
    originals = [Path(path).read_bytes() for path in paths]
    expected = merge(b"".join(originals), option)
    for seed in range(SEEDS):
        dice = random.Random(seed)
        streams = originals.copy()
        while len(streams) > 1:
            dice.shuffle(streams)
            size = dice.randint(1, min(4, len(streams)))
            streams[:size] = [merge(interleave(streams[:size], dice), option)]
        if streams != [expected]:
            raise SystemExit(f"seed {seed} gives other bytes")


if __name__ == "__main__":
    main()
