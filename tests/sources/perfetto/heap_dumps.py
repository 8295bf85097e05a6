"""Writes the packets of heapprofd into a Trace of support.protobuf_files."""

from support.protobuf_files import Trace

ART = 'heap_name: "com.android.art"'


def stack(trace: Trace, names: str, path: str = "/lib/libshop.so") -> int:
    mapping = trace.mapping(path)
    return trace.callstack(*(trace.frame(name, mapping) for name in names.split(";")))


def totals(callstack: int, allocated: tuple[int, int], freed: tuple[int, int] = (0, 0)) -> str:
    """Each pair is bytes and allocations."""
    return (
        f"samples {{ callstack_id: {callstack} self_allocated: {allocated[0]} "
        f"alloc_count: {allocated[1]} self_freed: {freed[0]} free_count: {freed[1]} }}"
    )


def dump(trace: Trace, ts: int, *parts: str, pid: int = 10, packet: str = "") -> None:
    process = f"process_dumps {{ pid: {pid} {' '.join(parts)} }}"
    trace.packet(f"profile_packet {{ {process} {packet} }}", ts)


def shop(trace: Trace, leak: int = 3 << 20) -> None:
    """Three dumps, a second apart. decode frees all, and drops out. cache keeps what it takes."""
    trace.packet('process_tree { processes { pid: 10 cmdline: "shop" } }')
    decode, cache = stack(trace, "main;decode"), stack(trace, "main;cache")
    dump(trace, 10**9, totals(decode, (4 << 20, 4), (1 << 20, 1)), totals(cache, (1 << 20, 1)))
    dump(trace, 2 * 10**9, totals(decode, (8 << 20, 8), (8 << 20, 8)), totals(cache, (2 << 20, 2)))
    dump(trace, 3 * 10**9, totals(cache, (leak, 3)))
