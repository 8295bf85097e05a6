"""Writes ETMv4 and ETE packets and CoreSight frames. Where several encodings mean the same, a
seeded generator picks one, so that a long trace has them all."""

import random
from dataclasses import dataclass

SYNC = bytes(11) + b"\x80"
FRAME_SYNC = b"\xff\xff\xff\x7f"
HALF_SYNC = b"\xff\x7f"
BARRIER = FRAME_SYNC * 4

CALL, IRQ = 2, 14  # types of exception


@dataclass
class Unit:
    """A trace unit. It has 4-byte context ids and VMIDs, and can send Q packets."""

    trace_id: int = 0x10
    ete: bool = False
    profile: str = "A"  # A, M, or M7 for Armv7-M
    return_stack: bool = False
    max_speculation: int = 0
    vmid_is_thread: bool = False
    more_config: int = 0  # further bits of TRCCONFIGR

    @property
    def registers(self) -> dict[str, int]:
        context_ids = 1 << 15 if self.vmid_is_thread else 1 << 6
        counts = 1 << 4 | 1 << 11  # cycles and timestamps
        commits_apart = (self.max_speculation == 0) << 29  # so cycle counts commit nothing
        return {
            "TRCCONFIGR": 1 | context_ids | counts | self.return_stack << 12 | self.more_config,
            "TRCTRACEIDR": self.trace_id,
            "TRCIDR0": 0x08018EA1 | commits_apart,
            "TRCIDR1": 0x4100FFF0 if self.ete else 0x4100F443,
            "TRCIDR2": 0x80001088,
            "TRCIDR8": self.max_speculation,
            "TRCDEVARCH": 0x47705A13 if self.ete else 0,
        }


@dataclass
class Context:
    is_64bit: bool = True
    exception_level: int = 0
    context_id: int | None = None
    vmid: int | None = None

    def __bytes__(self) -> bytes:
        nonsecure = 1 << 5
        flags = self.exception_level | self.is_64bit << 4 | nonsecure
        flags |= (self.vmid is not None) << 6 | (self.context_id is not None) << 7
        ids = [number for number in (self.vmid, self.context_id) if number is not None]
        return bytes([flags]) + b"".join(number.to_bytes(4, "little") for number in ids)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def atom_headers() -> dict[str, list[int]]:
    """The packets for each sequence of atoms, oldest first."""
    pairs = [("NEEE", 0xDC), ("NNNN", 0xDD), ("NENE", 0xDE), ("ENEN", 0xDF)]
    pairs += [("NNNNN", 0xD5), ("NENEN", 0xD6), ("ENENE", 0xD7), ("NEEEE", 0xF5)]
    for count, first in (1, 0xF6), (2, 0xD8), (3, 0xF8):
        for bits in range(1 << count):
            pairs.append(("".join("NE"[bits >> i & 1] for i in range(count)), first + bits))
    for count in range(21):
        pairs += [("E" * (count + 4), 0xC0 + count), ("E" * (count + 3) + "N", 0xE0 + count)]
    headers: dict[str, list[int]] = {}
    for atoms, header in pairs:
        headers.setdefault(atoms, []).append(header)
    return headers


ATOM_HEADERS = atom_headers()

# For each use of an address, the headers of its match, short, 32-bit and 64-bit forms.
ADDRESS_HEADERS = {
    "address": (0x90, 0x95, 0x9A, 0x9D),
    "context": (None, None, 0x82, 0x85),
    "source": (0xB0, 0xB4, 0xB6, 0xB8),
    "q": (0xA0, 0xA5, 0xAA, None),
}


class Packets:
    """One unit's bytes. A location is an address with bit 0 set for T32."""

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self.written = bytearray()
        self.waiting_atoms = ""
        self.history = [0, 0, 0]
        self.is_64bit = False
        self.last_timestamp: int | None = None

    def __bytes__(self) -> bytes:
        self.put()
        return bytes(self.written)

    def put(self, *parts: int | bytes) -> None:
        """Writes the waiting atoms, then raw bytes."""
        while self.waiting_atoms:
            prefixes = [self.waiting_atoms[:count] for count in range(1, 25)]
            fits = [atoms for atoms in prefixes if atoms in ATOM_HEADERS]
            atoms = self.random.choice([fits[-1], self.random.choice(fits)])
            self.written.append(self.random.choice(ATOM_HEADERS[atoms]))
            self.waiting_atoms = self.waiting_atoms[len(atoms):]
        for part in parts:
            self.written += bytes([part]) if isinstance(part, int) else part

    def atoms(self, atoms: str) -> None:
        self.waiting_atoms += atoms

    def synchronise(self, speculative: int = 0, cycle_threshold: int = 0) -> None:
        """A-sync and Trace Info."""
        fields = {0: int(cycle_threshold > 0), 2: speculative, 3: cycle_threshold}
        fields = {bit: value for bit, value in fields.items() if value or bit == 0}
        self.put(SYNC, 0x01, sum(1 << bit for bit in fields), *map(varint, fields.values()))
        self.history = [0, 0, 0]
        self.last_timestamp = None

    def trace_on(self) -> None:
        self.put(0x04)

    def overflow(self) -> None:
        self.put(0x00, 0x05)

    def encodings(self, use: str, location: int) -> list[bytes]:
        match, short, long32, long64 = ADDRESS_HEADERS[use]
        thumb, newest = location & 1, self.history[0]
        width = 8 if thumb else 9
        low = location >> (width - 7) & 0x7F
        long = bytes([low, location >> width & (0xFF if thumb else 0x7F)])
        long += (location >> 16).to_bytes(6, "little")
        forms = []
        if match is not None:
            forms += [bytes([match + i]) for i in range(3) if self.history[i] == location]
        if short is not None and location >> width == newest >> width:
            forms.append(bytes([short + thumb, low]))
        if short is not None and location >> (width + 8) == newest >> (width + 8):
            forms.append(bytes([short + thumb, low | 0x80, location >> width & 0xFF]))
        if location >> 32 == (newest >> 32 if self.is_64bit else 0):
            forms.append(bytes([long32 + thumb]) + long[:4])
        if long64 is not None:
            forms.append(bytes([long64 + thumb]) + long)
        return forms

    def put_location(self, use: str, location: int) -> None:
        self.put(self.random.choice(self.encodings(use, location)))
        self.history = [location, *self.history[:2]]

    def address(self, location: int, context: Context | None = None) -> None:
        if context is not None and self.random.random() < 0.5:
            self.put(0x81, bytes(context))
            self.is_64bit = context.is_64bit
            context = None
        self.put_location("address" if context is None else "context", location)
        if context is not None:
            self.put(bytes(context))
            self.is_64bit = context.is_64bit

    def source_address(self, location: int) -> None:
        self.put_location("source", location)

    def q(self, count: int | None, location: int) -> None:
        if count is None:
            self.put(0xAF)
            self.address(location)
        elif self.encodings("q", location) and self.random.random() < 0.8:
            self.put_location("q", location)
            self.put(varint(count))
        else:
            self.put(0xAC, varint(count))
            self.address(location)

    def exception(self, number: int, location: int, is_also_target: bool = False) -> None:
        first = (number & 0x1F) << 1 | (0x40 if is_also_target else 0x01)
        self.put(0x06, bytes([first | 0x80, number >> 5]) if number >> 5 else first)
        self.address(location)

    def timestamp(self, ticks: int, cycles: int | None = None) -> None:
        """Sends the low groups of seven bits that have changed. The ninth group has eight."""
        changed = 64 if self.last_timestamp is None else (ticks ^ self.last_timestamp).bit_length()
        count = min(9, max(1, -(-changed // 7)))
        groups = [ticks >> 7 * i & 0x7F | 0x80 for i in range(count - 1)]
        groups.append(ticks >> 7 * (count - 1) & (0xFF if count == 9 else 0x7F))
        self.put(0x02 if cycles is None else 0x03, *groups)
        if cycles is not None:
            self.put(varint(cycles))
        self.last_timestamp = ticks

    def cycle_count(self, over_threshold: int, commits: int | None, max_speculation: int) -> None:
        """`commits` is None for a unit whose cycle counts commit nothing."""
        forms = [b"\x0e" + (b"" if commits is None else varint(commits)) + varint(over_threshold)]
        commits = 1 if commits is None else commits
        if over_threshold < 16 and 1 <= commits <= 16:
            forms.append(bytes([0x0C, (commits - 1) << 4 | over_threshold]))
        if over_threshold < 16 and 0 <= commits - max_speculation + 15 < 16:
            forms.append(bytes([0x0D, (commits - max_speculation + 15) << 4 | over_threshold]))
        if over_threshold < 4 and 1 <= commits <= 4:
            forms.append(bytes([0x10 | (commits - 1) << 2 | over_threshold]))
        self.put(self.random.choice(forms))


def frames(streams: dict[int, bytes], seed: int = 0) -> bytes:
    """Interleaves the bytes of several trace ids in aligned frames, padded with id 0."""
    chooser = random.Random(seed)
    rests = {trace_id: data for trace_id, data in streams.items() if data}
    queue: list[tuple[int, int]] = []
    while rests:
        trace_id, size = chooser.choice(sorted(rests)), chooser.choice([1, 2, 3, 8, 41, 200])
        queue += [(trace_id, byte) for byte in rests[trace_id][:size]]
        rests[trace_id] = rests[trace_id][size:]
        rests = {trace_id: data for trace_id, data in rests.items() if data}

    def peek(ahead: int) -> tuple[int, int]:
        return queue[position + ahead] if position + ahead < len(queue) else (0, 0)

    output, current, position = bytearray(), -1, 0
    while position < len(queue):
        frame, flags = bytearray(), 0
        for pair in range(8):
            (owner, byte), (next_owner, next_byte) = peek(0), peek(1)
            if owner != current:
                frame += bytes([owner << 1 | 1, byte])
                current, position = owner, position + (pair < 7)
            elif next_owner != current and pair < 7:  # the new id takes effect one byte late
                frame += bytes([next_owner << 1 | 1, byte])
                current, position, flags = next_owner, position + 1, flags | 1 << pair
            else:
                frame += bytes([byte & 0xFE, next_byte])
                position, flags = position + 1 + (pair < 7), flags | (byte & 1) << pair
        output += frame[:15] + bytes([flags])
    return bytes(output)


def port_stream(aligned: bytes, seed: int = 0) -> bytes:
    """The same frames as a trace port sends them, with syncs and half syncs."""
    chooser = random.Random(seed)
    output = bytearray(FRAME_SYNC)
    for offset in range(0, len(aligned), 2):
        if offset % 16 == 0 and chooser.random() < 0.2:
            output += FRAME_SYNC
        if chooser.random() < 0.1:
            output += HALF_SYNC
        output += aligned[offset:offset + 2]
    return bytes(output)


def dstream_blocks(port: bytes) -> bytes:
    """A port's stream as a DSTREAM probe saves it."""
    port += HALF_SYNC * (-len(port) % 504 // 2)
    return b"".join(port[start:start + 504] + b"\xa5" * 8 for start in range(0, len(port), 504))
