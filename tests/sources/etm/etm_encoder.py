"""A trace unit in software: turns the instructions that a program executed into ETMv4 or ETE
packets, and says what a decoder must find in them.

    steps = arm_programs.run("aarch64", arm_programs.build("aarch64", Path("program")))
    trace = encode(steps, Unit(return_stack=True), Context(context_id=1234))
"""

from dataclasses import dataclass, field

from sources.etm.arm_programs import Instruction
from sources.etm.etm_packets import CALL, IRQ, Context, Packets, Unit, varint

CYCLE_THRESHOLD = 16
RETURN_STACK_SIZE = 16


@dataclass
class Style:
    """The chance of each thing, at each opportunity."""

    synchronise: float = 0.01
    interrupt: float = 0  # its handler is not traced, and neither is a system call's
    count: float = 0  # a timestamp, a cycle count or an event
    source_address: float = 0  # instead of atoms; ETE only
    q: float = 0
    wrong_path: float = 0.2  # for a unit that speculates
    shared_address: float = 0.7  # one address for a branch's target and an interrupt there
    starts_speculating: bool = False


@dataclass
class Range:
    start: int
    end: int
    instructions: int
    last: Instruction
    taken: bool

    def __str__(self) -> str:
        words = [self.last.kind if self.last.is_branch else "none"]
        words += ["link"] * self.last.links + ["taken"] * self.taken
        return f"range {self.start:x} {self.end:x} {self.instructions} {' '.join(words)}"


@dataclass
class Trace:
    packets: bytes = b""
    ranges: list[Range] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # as etm-list prints them, without the trace id


def location_of(step: Instruction) -> int:
    return step.address | step.thumb


class Encoder:
    def __init__(self, unit: Unit, context: Context, style: Style, seed: int) -> None:
        self.unit, self.context, self.style = unit, context, style
        self.packets = Packets(seed)
        self.random = self.packets.random
        self.trace = Trace()
        self.running: list[Instruction] = []  # since the last range
        self.target: int | None = None  # of an indirect branch, not yet sent
        self.returns: list[int] = []
        self.uncommitted = 0
        self.ticks = self.random.getrandbits(64) & ~0xFFFFFFFF

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def start_at(self, step: Instruction) -> None:
        self.packets.address(location_of(step), self.context)
        self.target = None
        self.returns.clear()
        level, context_id = self.context.exception_level, self.context.context_id
        self.trace.lines.append(f"context {level} {context_id or 0} {self.context.vmid or 0}")

    def synchronise(self, step: Instruction) -> None:
        self.packets.synchronise(self.uncommitted, CYCLE_THRESHOLD if self.style.count else 0)
        self.start_at(step)

    def send_target(self) -> None:
        if self.target is not None:
            self.packets.address(self.target)
        self.target = None

    def end_range(self, taken: bool) -> None:
        if self.running:
            first, last = self.running[0], self.running[-1]
            self.trace.ranges.append(Range(first.address, last.end, len(self.running), last, taken))
            self.trace.lines.append(str(self.trace.ranges[-1]))
        self.running = []

    # Speculation

    def commit(self, count: int) -> None:
        if count > 0:
            self.packets.put(0x2D, varint(count))
        self.uncommitted -= count

    def added_p0(self) -> None:
        """Commits some, or leaves that to the limit on depth."""
        self.uncommitted = min(self.uncommitted + 1, self.unit.max_speculation)
        if self.uncommitted > 0 and self.chance(0.05):
            self.commit(self.random.randint(1, self.uncommitted))

    def wrong_atoms(self, count: int) -> None:
        for _ in range(count):
            self.packets.atoms(self.random.choice("EN"))
            if self.chance(0.3):
                self.packets.address(self.random.randrange(0, 1 << 20, 4))

    def mispredict(self, wrong: str) -> None:
        """Sends the wrong atom, runs on for a while, and takes both back in one packet."""
        count = self.random.randint(0, 7)
        folded = self.random.choice(["", "E", "N"] if count < 2 else ["", "E"])
        if count == 0:
            self.packets.atoms(wrong if not folded else "")
            self.packets.put(0x30 if not folded else 0x31 if wrong == "E" else 0x33)
            return
        self.packets.atoms(wrong)
        if self.chance(0.3):
            self.packets.address(self.random.randrange(0, 1 << 20, 4))
        if count > 5:
            self.wrong_atoms(count)
            self.packets.put(0x2F, varint(count))
            return
        self.wrong_atoms(count - len(folded))
        if count == 1:
            self.packets.put(0x34 | {"": 0, "E": 1, "N": 3}[folded])
        else:
            self.packets.put(0x38 | (count - 2) << 1 | len(folded))

    def atom(self, taken: bool) -> None:
        has_room = self.uncommitted + 8 <= self.unit.max_speculation
        if has_room and self.chance(self.style.wrong_path):
            self.mispredict("N" if taken else "E")
        elif has_room and self.chance(self.style.wrong_path):
            count = self.random.randint(1, 7)
            self.wrong_atoms(count)
            self.packets.put(0x2E, varint(count))
            self.packets.atoms("E" if taken else "N")
        else:
            self.packets.atoms("E" if taken else "N")
        self.added_p0()

    # Elements

    def count_something(self) -> None:
        choice = self.random.choice(["timestamp", "cycles", "event"])
        if choice == "timestamp":
            self.ticks += self.random.getrandbits(self.random.choice([3, 10, 20]))
            cycles = self.random.choice([None, self.random.getrandbits(12)])
            self.packets.timestamp(self.ticks, cycles)
            self.trace.lines.append(f"timestamp {self.ticks} {cycles or 0}")
        elif choice == "cycles":
            over = self.random.getrandbits(self.random.choice([2, 4, 11]))
            commits = self.random.randint(0, self.uncommitted)
            depth = self.unit.max_speculation
            self.packets.cycle_count(over, commits if depth else None, depth)
            self.uncommitted -= commits
            self.trace.lines.append(f"cycles {CYCLE_THRESHOLD + over}")
        else:
            mask = self.random.randint(1, 15)
            self.packets.put(0x70, 0x70 | mask)  # an Ignore packet first
            self.trace.lines.append(f"event {mask}")

    def exception(self, number: int, return_location: int, following: Instruction | None) -> None:
        at_target = self.target is not None and not self.running
        is_also_target = at_target and self.chance(self.style.shared_address)
        if not is_also_target:
            self.send_target()
        self.packets.exception(number, return_location, is_also_target)
        self.added_p0()
        self.end_range(False)
        self.trace.lines.append(f"exception {number} {return_location & ~1:x}")
        if following is not None:
            self.packets.trace_on()
            self.start_at(following)

    def follow_branch(self, step: Instruction, target: int) -> None:
        if step.kind == "indirect":
            if not step.links and self.returns[-1:] == [target]:
                self.returns.pop()
            else:
                self.target = target
        if step.links and self.unit.return_stack:
            self.returns = [*self.returns, step.end | step.thumb][-RETURN_STACK_SIZE:]

    def waypoint(self, step: Instruction, following: Instruction) -> None:
        taken = step.is_branch and (following.address != step.end or step.links)
        by_source = self.chance(self.style.source_address)
        skipped_some = any(earlier.kind != "other" for earlier in self.running[:-1])
        if not taken and (by_source and step.is_branch or skipped_some):
            return  # a later source address says that it was not taken
        self.send_target()
        if by_source and taken or skipped_some:
            self.packets.source_address(location_of(step))
            self.added_p0()
        elif step.is_branch and self.chance(self.style.q):
            self.packets.q(len(self.running), location_of(following))
            self.added_p0()
            self.end_range(taken)
            self.returns.clear()
            return
        else:
            self.atom(taken or not step.is_branch)
        self.end_range(taken)
        if taken:
            self.follow_branch(step, location_of(following))
        if self.chance(self.style.synchronise):
            self.synchronise(following)
        if self.chance(self.style.count):
            self.count_something()

    def encode(self, steps: list[Instruction]) -> Trace:
        self.uncommitted = 3 if self.style.starts_speculating else 0
        self.synchronise(steps[0])
        for step, following in zip(steps, steps[1:]):
            between_waypoints = all(earlier.kind == "other" for earlier in self.running)
            if self.chance(self.style.interrupt) and between_waypoints:
                self.exception(IRQ, location_of(step), step)
            self.running.append(step)
            if step.kind == "system_call":
                self.exception(CALL, step.end | step.thumb, following)
            elif step.kind != "other":
                self.waypoint(step, following)
        if steps[-1].kind == "system_call":
            self.running.append(steps[-1])
            self.exception(CALL, steps[-1].end | steps[-1].thumb, None)
        self.commit(self.uncommitted)
        self.trace.packets = bytes(self.packets)
        return self.trace


def encode(
    steps: list[Instruction],
    unit: Unit,
    context: Context,
    style: Style | None = None,
    seed: int = 0,
) -> Trace:
    """The trace starts with a synchronisation, so traces can be joined. Unless the steps end with a
    system call, what follows their last whole range is left out."""
    return Encoder(unit, context, style or Style(), seed).encode(steps)
