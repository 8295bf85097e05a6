#!/usr/bin/env bats
# V8's code events through perfetto-tokenize and jit-resolve, read back with SQL.

load ../../support/common
load perfetto

JIT_FRAMES="SELECT c.function_name, f.name, f.rel_pc FROM jit_frame j
    JOIN jit_code c ON c.id = j.jit_code_id JOIN stack_profile_frame f ON f.id = j.frame_id
    ORDER BY c.create_ts, f.rel_pc"

@test "one call stack id is named anew when the code under it changes" {
    construct <<'END'
isolate = t.isolate(0x10000, 0x1000)
anonymous = t.mapping("/[anon]", more="start: 0x10000 end: 0x11000")
reused = t.callstack(t.frame("stale", anonymous, 0x120))
t.js_code(100, isolate, "Function 1", 0x10100, 0x100)
t.sample(100, reused)
t.sample(300, reused)
t.js_code(300, isolate, "Function 2", 0x10110, 0x100)
t.sample(400, t.callstack(t.frame("custom", anonymous, 0x108)))
for ts in (500, 600):
    t.sample(ts, t.callstack(t.frame("", anonymous, 0x900)))
END
    assert_equal "$(stacks)" "Function 1
Function 2
custom
[+0x900]
[+0x900]"
    assert_equal "$(query 'SELECT function_name, create_ts, estimated_delete_ts FROM jit_code')" \
        "Function 1|100|300
Function 2|300|"
    assert_equal "$(query "$JIT_FRAMES")" "Function 1|Function 1|288
Function 2|Function 2|288"
    assert_equal "$(counter jit_unknown_frame)" 2
}

@test "moved code keeps its row, leaves its old place and evicts what it lands on" {
    construct <<'END'
isolate = t.isolate(0x10000, 0x1000)
old, new = (t.callstack(t.frame("", rel_pc=pc)) for pc in (0x10110, 0x10810))
t.js_code(1, isolate, "mover", 0x10100, 0x40)
t.js_code(2, isolate, "victim", 0x10800, 0x40)
t.packet(f"""v8_code_move {{ isolate_iid: {isolate} instruction_size_bytes: 0x40
    from_instruction_start_address: 0x10100 to_instruction_start_address: 0x10800 }}""", 10)
t.packet(f"""v8_code_move {{ isolate_iid: {isolate} instruction_size_bytes: 0x40 to_bytecode: "x"
    from_instruction_start_address: 0x500 to_instruction_start_address: 0x600 }}""", 10)
for ts, stack in [(8, old), (9, new), (11, old), (12, new)]:
    t.sample(ts, stack)
END
    assert_equal "$(stacks | xargs)" "mover victim [+0x110] mover"
    assert_equal "$(query "SELECT function_name, printf('%x', start_address), estimated_delete_ts
        FROM jit_code")" "mover|10100|
victim|10800|10"
    assert_equal "$(counter v8_bytecode)/$(losses)" 1/
}

@test "Wasm outside the code range and builtins are named; bytecode and other processes are not" {
    construct <<'END'
isolate = t.isolate(0x10000, 0x1000,
                    more="embedded_blob_code_start_address: 0x10400 embedded_blob_code_size: 0x100")
def code(kind, start, more):
    t.packet(f"""{kind} {{ v8_isolate_iid: {isolate} instruction_start: {start}
        instruction_size_bytes: 16 {more} }}""", 1)

code("v8_wasm_code", 0x90000, 'function_name: "add" tier: 1')
code("v8_internal_code", 0x10400, 'name: "ArrayPush"')
code("v8_reg_exp_code", 0x10000, r'pattern { utf16_be: "\0a\0+" }')
t.js_code(1, isolate, "bytecode", 0x50000, 16, tier=1)
t.js_code(1, isolate, "trampoline", 0x10100, 16, tier=1)
for ts, pc in enumerate([0x90004, 0x10404, 0x10004, 0x50004, 0x10104], 2):
    t.sample(ts, t.callstack(t.frame("unresolved", rel_pc=pc)))
t.sample(9, t.callstack(t.frame("elsewhere", rel_pc=0x10104)), pid=20)
END
    assert_equal "$(stacks | paste -sd,)" "add,ArrayPush,[RegExp] a+,unresolved,trampoline,elsewhere"
    assert_equal "$(perfetto-tokenize t.pftrace | rows jit_cache '"\(.name) \(.start) \(.end)"')" \
        "v8 code 0x10000 0x10400
v8 blob 0x10400 0x10500
v8 code 0x10500 0x11000"
}

@test "names in Latin-1 and UTF-16 become UTF-8, and a dangling id loses one event" {
    construct <<'END'
isolate = t.isolate(0x10000, 0x1000)
for i, name in enumerate(["größe", "合計😀", "half\ud800!", "nul\0rest", ""]):
    t.js_code(i, isolate, name, 0x10000 + 16 * i, 16)
t.js_code(9, 7, "no isolate", 0x10800, 16)
END
    assert_equal "$(query 'SELECT function_name FROM jit_code' | paste -sd,)" \
        "größe,合計😀,half�!,nul,(anonymous)"
    assert_equal "$(losses)" "v8_intern_errors 1"
}

@test "every code event of a fresh Chromium recording is loaded or accounted for" {
    python -m sources.perfetto.v8_recording v8.pftrace
    local events
    events=$(protoc --decode_raw <v8.pftrace | grep -cE '^  (99|100|101|102)( \{|:)')

    assert_equal "$(query "SELECT (SELECT count(*) FROM jit_code) + sum(value) FROM stats
        WHERE name IN ('v8_bytecode', 'v8_unknown_code_type')" v8.pftrace)" "$events"
    assert_equal "$(counter v8_intern_errors)" 0
    assert_equal "$(query "SELECT DISTINCT function_name, line_number FROM jit_code
        WHERE source_file LIKE '%/page.html' AND function_name IN ('größe', '合計') ORDER BY 2")" \
        "größe|3
合計|4"
    assert_equal "$(query "SELECT count(DISTINCT function_name) FROM jit_code
        WHERE function_name IN ('wasm-function[0]', '[RegExp] (\d+)-([a-z]+)')")" 2
}
