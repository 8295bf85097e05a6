"""Seeds for the readers of Perfetto traces, Android Studio's recordings and pprof profiles."""

import gzip
from collections.abc import Iterator

from sources.etm.etm_recordings import zstd
from sources.perfetto import heap_dumps
from support.protobuf_files import Trace, deflated, field, profile, studio_recording

ZSTD_PACKETS = 133


def track_events() -> Trace:
    trace = Trace()
    trace.packet("""clock_snapshot { primary_trace_clock: 6 clocks { clock_id: 6 timestamp: 9 }
        clocks { clock_id: 3 timestamp: 5 }
        clocks { clock_id: 64 timestamp: 1 is_incremental: true unit_multiplier_ns: 10 } }""")
    trace.packet("""trace_packet_defaults { timestamp_clock_id: 64
        track_event_defaults { track_uuid: 1 extra_counter_track_uuids: 3 } }""")
    trace.thread(1, 10, 11, "main")
    trace.packet('track_descriptor { uuid: 2 process { pid: 10 cmdline: "a" process_name: "b" } }')
    trace.packet("""track_descriptor { uuid: 3 parent_uuid: 1
        counter { type: 1 unit_multiplier: 1000 is_incremental: true } }""")
    trace.packet('track_descriptor { uuid: 4 parent_uuid: 2 name: "async" }')
    name = trace.intern("event_names", 'name: "a"')
    category = trace.intern("event_categories", 'name: "c"')
    for kind in 1, 3, 2:
        trace.packet(f"""sequence_flags: 2 track_event {{ type: {kind} name_iid: {name}
            category_iids: {category} extra_counter_values: 2 }}""", 5)
    trace.begin(1, 4, "b", "timestamp_clock_id: 3")
    trace.packet("track_event { type: 4 track_uuid: 3 counter_value: 7 }", 2)
    trace.end(9, 4, "previous_packet_dropped: 1")
    return trace


def legacy_events() -> Trace:
    trace = Trace()
    trace.packet('process_descriptor { pid: 10 process_name: "a" process_labels: "b" }')
    trace.packet("""thread_descriptor { pid: 10 tid: 11 reference_timestamp_us: 1
        reference_thread_time_us: 1 }""")
    for time, phase in enumerate("BXIEbneSF"):
        trace.legacy(time, phase, "a", 'duration_us: 2 local_id: 1 id_scope: "s"')
    trace.packet("""track_event { timestamp_delta_us: 1 thread_time_delta_us: 1 categories: "c"
        legacy_event { phase: 88 thread_duration_us: 1 pid_override: 5 tid_override: 6 } }""")
    stack = trace.callstack(trace.frame("f"))
    trace.packet(f"streaming_profile_packet {{ callstack_iid: {stack} timestamp_delta_us: 3 }}")
    return trace


def heap_profile() -> Trace:
    trace = Trace()
    heap_dumps.shop(trace)
    java = heap_dumps.totals(heap_dumps.stack(trace, "a.b"), (8, 1))
    heap_dumps.dump(trace, 5, heap_dumps.ART, "timestamp: 4", java, packet="continued: true")
    peak = "samples { callstack_id: 1 self_max: 8 self_max_count: 1 }"
    tables = r'strings: "\x08\x01" frames: "\x08\x01\x10\x01" callstacks: "\x08\x01\x10\x01"'
    heap_dumps.dump(trace, 6, peak, pid=11, packet=tables)
    return trace


def atrace() -> Trace:
    trace = Trace()
    trace.packet("""process_tree { processes { pid: 10 ppid: 1 cmdline: "app" uid: 10001 }
        threads { tid: 11 tgid: 10 name: "main" } }""")
    markers = ["B|10|a", "S|10|b|1", "G|10|t|c|2", "I|10|d", "N|10|t|e", "C|10|f|3", "H|10|t|2",
               "F|10|b|1", "E|10"]
    trace.markers(
        [(time, 11, marker) for time, marker in enumerate(markers)],
        """event { timestamp: 9 pid: 11 sched_switch { next_comm: "b" next_pid: 12 } }
        compact_sched { intern_table: "c" switch_next_pid: 13 switch_next_comm_index: 0 }
        lost_events: true""",
    )
    trace.markers([(20, 12, "B|10|a")], "ftrace_clock: 4 ftrace_timestamp: 1 boot_timestamp: 2")
    return trace


def stack_samples() -> Trace:
    trace = Trace()
    trace.packet("""trace_packet_defaults { perf_sample_defaults {
        timebase { frequency: 9 counter: 1 } followers { tracepoint { name: "a:b" } } } }""")
    trace.packet('packages_list { packages { name: "app" uid: 10001 } }')
    trace.packet('process_tree { processes { pid: 10 cmdline: "app" uid: 10001 } }')
    library = trace.mapping("/lib/a.so", b"\1\2", "start: 4096 end: 8192 load_bias: 16")
    java = trace.mapping("/data/app/app-1/base.apk")
    stack = trace.callstack(trace.frame("", library, 32), trace.frame("a.b", java, line=2))
    trace.sample(1, stack, more="cpu_mode: 2 timebase_count: 5 follower_counts: 1")
    trace.sample(2, stack, more="timebase_count: 9 follower_counts: 4 unwind_error: 2")
    for more in "kernel_records_lost: 2", "sample_skipped_reason: 1", "producer_event {}":
        trace.packet(f"perf_sample {{ {more} }}", 3)
    trace.packet(r"""module_symbols { path: "/lib/a.so" build_id: "\1\2"
        address_symbols { address: 32 lines { function_name: "g" }
        lines { function_name: "f" source_file_name: "a.c" line_number: 1 } } }""")
    trace.packet("""deobfuscation_mapping { package_name: "app" obfuscated_classes {
        obfuscated_name: "a" deobfuscated_name: "Cart" obfuscated_methods { obfuscated_name: "b"
        deobfuscated_name: "add" obfuscated_line_start: 1 obfuscated_line_end: 3
        source_line_start: 7 source_line_end: 9 } } }""")
    return trace


def v8_code() -> Trace:
    trace = Trace()
    blob = "embedded_blob_code_start_address: 32768 embedded_blob_code_size: 256"
    isolate = trace.isolate(4096, 4096, more=blob)
    trace.js_code(1, isolate, "größe", 4096, 16)
    trace.js_code(2, isolate, "合計😀", 4112, 16, tier=5)
    script = trace.intern("v8_js_script", 'name { utf16_be: "\\0a" }')
    function = trace.intern("v8_js_function", f"v8_js_script_iid: {script} line: 1 column: 2")
    module = trace.intern("v8_wasm_script", 'url: "a.wasm"')
    for kind, start, fields in [
        ("js", 4128, f'v8_js_function_iid: {function} tier: 3 machine_code: "ab"'),
        ("internal", 32768, 'name: "Builtin" type: 3'),
        ("wasm", 4160, f'v8_wasm_script_iid: {module} function_name: "f" tier: 1'),
        ("reg_exp", 4176, 'pattern { latin1: "a+" }'),
    ]:
        place = f"instruction_start: {start} instruction_size_bytes: 16"
        trace.packet(f"v8_{kind}_code {{ v8_isolate_iid: {isolate} {place} {fields} }}", 3)
    trace.packet(f"""v8_code_move {{ isolate_iid: {isolate} from_instruction_start_address: 4096
        to_instruction_start_address: 4200 instruction_size_bytes: 16 }}""", 4)
    trace.sample(5, trace.callstack(trace.frame("", trace.mapping(""), 4200)))
    return trace


def perfetto_seeds() -> Iterator[bytes]:
    for trace in track_events(), legacy_events(), atrace(), stack_samples(), v8_code():
        yield trace.encoded()
    yield heap_profile().encoded()
    yield deflated(atrace().encoded())
    yield field(1, field(ZSTD_PACKETS, zstd(atrace().encoded())))
    yield studio_recording([
        'meta_info { event_type: "cpu-clock" app_package_name: "app" }',
        """sample { time: 1 thread_id: 11 event_count: 5 callchain { vaddr_in_file: 16 }
           callchain { file_id: 1 symbol_id: -1 execution_type: 1 } }""",
        "lost { lost_count: 1 }",
        'file { id: 0 path: "/a.so" symbol: "f" }',
        'file { id: 1 path: "[kernel.kallsyms]" }',
        'thread { thread_id: 11 process_id: 10 thread_name: "main" }',
    ])


def pprof_seeds() -> Iterator[bytes]:
    strings = ["samples", "count", "cpu", "nanoseconds", "main", "a.c", "/bin/app", "abcd"]
    strings += ["thread", "pid", "tid", "ma.*"]
    content = profile(
        """sample_type { type: 1 unit: 2 } sample_type { type: 3 unit: 4 } default_sample_type: 3
        period_type { type: 3 unit: 4 } period: 10 time_nanos: 5 duration_nanos: 9 comment: 5
        drop_frames: 12 keep_frames: 5
        mapping { id: 1 memory_start: 4096 memory_limit: 8192 filename: 7 build_id: 8 }
        function { id: 1 name: 5 system_name: 5 filename: 6 start_line: 1 } function { id: 9 }
        location { id: 1 line { function_id: 1 line: 2 } line { function_id: 9 } }
        location { id: 2 mapping_id: 1 address: 4100 }
        sample { location_id: [2, 1] value: [1, 10] label { key: 9 str: 5 }
                 label { key: 10 num: 7 } label { key: 11 num: 8 num_unit: 2 } }
        sample { location_id: 1 value: [-1, 0] label { key: 1 num: 3 num_unit: 4 } }""",
        strings,
    )
    yield content
    yield gzip.compress(content, mtime=0)
