load ../../support/common
load ../../support/exports

@test "slices have their caller, depth, times and source, in the order of entry" {
    sqlite-export calls.tps -o out.db
    assert_sound_database
    assert_equal "$(sql "SELECT s.name, s.depth, p.name, s.ts, s.dur, s.thread_ts, s.thread_dur,
                                s.source_file, s.line_number, s.unfinished
                         FROM slice s LEFT JOIN slice p ON p.id = s.parent_id
                         ORDER BY s.track_id, s.id")" \
        "app.Main.run|0||5000000000|10000000|0|4100000|Main.java|12|0
app.Config.load|1|app.Main.run|5000000000|6000000|0|100000|Config.java||0
app.Log.flush|2|app.Config.load|5000000000|0|0|0|Log.java||0
app.Disk.read|2|app.Config.load|5000000000|6000000|0|100000|Disk.java||0
app.View.draw|1|app.Main.run|5006000000|3000000|100000|3000000|View.java||0
app.Worker.loop|0||5001000000|2000000|50000|110000|Worker.java||1
app.Disk.read|1|app.Worker.loop|5002000000|1000000|150000|10000|Disk.java||0"
    assert_equal "$(sql 'PRAGMA user_version')" 1
}

@test "a query in Perfetto's own words runs, and uses an index" {
    local query="SELECT slice.name FROM slice JOIN thread_track ON slice.track_id = thread_track.id
                 JOIN thread USING (utid) JOIN process USING (upid)
                 WHERE utid = 2 AND pid = 7 AND category IS NULL ORDER BY ts"
    sqlite-export calls.tps -o out.db
    assert_equal "$(sql "$query")" $'app.Worker.loop\napp.Disk.read'
    assert_contains "$(sql "EXPLAIN QUERY PLAN $query")" "slice_by_track"
}

@test "--signatures adds them to names" {
    sqlite-export --signatures calls.tps -o out.db
    assert_equal "$(sql "SELECT name FROM slice WHERE name GLOB '*draw*'")" 'app.View.draw(I)V'
}

@test "a slice whose caller was filtered out has no parent, not a wrong one" {
    record-dump calls.tps | grep -v '"kind":"slice".*"name":"app.\(Config.load\|Worker.loop\)"' |
        record-load | sqlite-export -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT s.name, p.name FROM slice s LEFT JOIN slice p ON p.id = s.parent_id
                         ORDER BY s.track_id, s.id')" \
        "app.Main.run|
app.Log.flush|
app.Disk.read|
app.View.draw|app.Main.run
app.Disk.read|"
}

@test "a renamed thread keeps its utid, and a reused pid gets a new upid" {
    sqlite-export samples.tps -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT ts, utid, tid, thread.name, upid, pid, process.name, cpu, cpu_mode
                         FROM perf_sample JOIN thread USING (utid) JOIN process USING (upid)
                         WHERE ts IN (100, 200, 400, 700) ORDER BY ts')" \
        "100|1|42|compiler|1|42|compiler|0|user
200|2|43|lexer|1|42|compiler|1|user
400|1|42|compiler|1|42|compiler|0|user
700|3|42|linker|2|42|linker|0|user"
    assert_equal "$(sql 'SELECT ts, name FROM thread_name WHERE utid = 1 ORDER BY ts')" \
        $'20|init\n150|compiler'
    assert_equal "$(sql 'SELECT DISTINCT name, build_id FROM stack_profile_mapping')" \
        "/bin/app|abababababababababababababababababababab"
}

@test "inlined functions are symbols of their frame, innermost first" {
    sqlite-export inlined.tps -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT f.name, original_name, s.name, source_file, line_number, inlined
                         FROM stack_profile_frame f
                         LEFT JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY s.id')" \
        "libc.so.6+0x20|||||
tick(int)|_Z4ticki|dot|vec.h|30|1
tick(int)|_Z4ticki|step|body.h|20|1
tick(int)|_Z4ticki|tick(int)|loop.cc|10|0"
    assert_equal "$(sql 'SELECT quote(cpu), quote(callsite_id) FROM perf_sample')" $'NULL|2\n3|NULL'
}

@test "JIT code has its lifetime and bytes, and its frames point at it" {
    sqlite-export jit.tps -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT function_name, create_ts, estimated_delete_ts, tid, f.name
                         FROM jit_code JOIN thread USING (utid)
                         LEFT JOIN jit_frame ON jit_code_id = jit_code.id
                         LEFT JOIN stack_profile_frame f ON f.id = frame_id ORDER BY create_ts')" \
        $'stub|1000||42|\nfirst|2000|3000|42|first\nsecond|3000||42|second'
    assert_equal "$(sql 'SELECT native_code_base64 FROM jit_code WHERE id = 1')" \
        "$(printf '\x90\xff\x00\xc3' | base64)"
}

@test "JIT code belongs to the process that had its pid at the time" {
    record-load <<'END' | sqlite-export -o out.db
{"kind":"thread","id":1,"pid":5,"tid":5,"process":"old"}
{"kind":"thread","id":2,"pid":5,"tid":5,"process":"new","since":100,"pid_reuse":1}
{"kind":"jit_code","id":1,"create_ts":50,"pid":5,"tid":5}
{"kind":"jit_code","id":2,"create_ts":60,"pid":5,"tid":6}
{"kind":"jit_code","id":3,"create_ts":150,"pid":5,"tid":6}
{"kind":"jit_code","id":4,"create_ts":150,"pid":9,"tid":9}
END
    assert_sound_database
    assert_equal "$(sql 'SELECT pid, tid, process.name FROM jit_code JOIN thread USING (utid)
                         JOIN process USING (upid) ORDER BY jit_code.id')" \
        $'5|5|old\n5|6|old\n5|6|new\n9|9|'
}

@test "ETM ranges are in order, with their chunk, unit and gaps" {
    sqlite-export etm.tps -o out.db
    assert_sound_database
    assert_equal "$(sql "SELECT printf('%x-%x', start_address, end_address), instructions, branch,
                                gap_before, cs_trace_stream_id, core_profile, major_version
                         FROM etm_range JOIN etm_v4_chunk chunk ON chunk.id = chunk_id
                         JOIN etm_v4_session session ON session.id = session_id
                         JOIN etm_v4_configuration unit ON unit.id = configuration_id
                         ORDER BY etm_range.id")" \
        "1000-1008|2|return||16|CORTEX_A|4
1000-1008|2|return||16|CORTEX_A|4
1000-1008|2|return|overflow|16|CORTEX_A|4"
}

@test "a real ETM trace has the ranges that OpenCSD lists" {
    need_corpus
    etm-tokenize "$CORPUS/etm/snapshots/etmv4/juno_r1_1" | etm-decode -q | sqlite-export -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT count(*), sum(instructions) FROM etm_range')" \
        "$(jq -r '[.inputs["snapshots/etmv4/juno_r1_1:ETB_0"][]]
                  | "\(map(.ranges) | add)|\(map(.instructions) | add)"' "$CORPUS/etm/EXPECTED.json")"
}

@test "stats hold every stage's losses, and labels lead to inputs and threads" {
    head -c -5 calls.trace >cut.trace
    art-tokenize -q --label 'note=a=b' cut.trace | frame-intern -q | sqlite-export - inlined.tps -o out.db
    assert_equal "$(sql 'SELECT name, severity, source, value FROM stats ORDER BY name')" \
        $'cut_input|data_loss|art-tokenize|1\nunfinished_call|info|frame-intern|2'
    assert_equal "$(sql 'SELECT input.name, thread.name, key, value FROM label
                         JOIN input ON input.id = label.input_id LEFT JOIN thread USING (utid)')" \
        $'cut.trace||note|a=b\nstdin|render|level|3'
}

@test "interleaved inputs give the content that they give one after another" {
    local content='SELECT i.name, s.name, p.name, s.ts, t.name FROM slice s
                   LEFT JOIN slice p ON p.id = s.parent_id JOIN thread t ON t.utid = s.track_id
                   JOIN input i ON i.id = s.input_id
                   UNION ALL SELECT i.name, f.name, m.name, ts, t.name FROM perf_sample s
                   JOIN stack_profile_callsite c ON c.id = callsite_id
                   JOIN stack_profile_frame f ON f.id = frame_id
                   JOIN stack_profile_mapping m ON m.id = mapping
                   JOIN thread t USING (utid) JOIN input i ON i.id = s.input_id ORDER BY 1, 2, 3, 4, 5'
    sqlite-export calls.tps samples.tps odd.tps jit.tps -o serial.db
    interleave jit.tps odd.tps samples.tps calls.tps | sqlite-export -o out.db
    assert_sound_database
    assert_equal "$(sql "$content" | wc -l)" 22
    assert_equal "$(sql "$content")" "$(sqlite3 serial.db "$content")"
}

@test "a failed input fails the run, or with --keep-going leaves no row" {
    local stream
    sqlite-export calls.tps -o alone.db
    for stream in odd jit etm inlined; do
        without_end "$stream.tps" >"cut-$stream.tps"
    done
    fails_with 1 "cut" sqlite-export calls.tps cut-jit.tps -o out.db
    [[ ! -e out.db ]]

    sqlite-export -q --keep-going calls.tps cut-*.tps -o out.db
    assert_sound_database
    assert_equal "$(sql .dump)" "$(sqlite3 alone.db .dump)"
}

@test "a pipe gets the bytes that a file does, and no temporary file stays" {
    mkdir scratch file:odd
    sqlite-export calls.tps -o file:odd/out.db
    TMPDIR=scratch sqlite-export calls.tps | cmp - file:odd/out.db
    assert_equal "$(ls -A scratch file:odd)" $'file:odd:\nout.db\n\nscratch:'
    TMPDIR=absent fails_with 1 "absent: cannot make a temporary file" sqlite-export calls.tps
    fails_with 1 "No space left" sqlite-export calls.tps -o /dev/full
}

@test "names that are not UTF-8 reach a strict reader" {
    sqlite-export odd.tps -o out.db
    python -c 'import sqlite3; print(*sqlite3.connect("out.db").iterdump())' >dump
    assert_equal "$(sql "SELECT thread_name, name FROM thread_slice WHERE tid = 8 AND depth = 1")" \
        "w�rker|app.Disk.r�ad'�"
}

# perfetto-tables.bats has the other two.
@test "ten queries of docs/sql.md give the answers worked out from the traces" {
    assert_equal "$(grep -c '^```sql' "$ROOT/docs/sql.md")" 12
    sqlite-export calls.tps samples.tps jit.tps inlined.tps -o out.db

    assert_equal "$(documented 'The slowest calls on the main thread' | head -n 2)" \
        $'app.Main.run|10000000|Main.java|12\napp.Config.load|6000000|Config.java|'
    assert_equal "$(documented 'The methods with the most time of their own' | head -n 2)" \
        $'app.Disk.read|2|7000000|110000\napp.View.draw|1|3000000|3000000'
    assert_equal "$(documented 'Where the main thread waited')" 'app.Disk.read|5900000'
    assert_equal "$(documented 'Who calls a method')" \
        $'app.Config.load|1|6000000\napp.Worker.loop|1|1000000'
    assert_equal "$(documented "Every thread's stack, 5 ms into the trace")" \
        $'main|0|app.Main.run\nmain|1|app.Config.load\nmain|2|app.Disk.read'
    assert_equal "$(documented 'The heaviest functions of each event, inlined ones included' |
        grep -v ^methods)" \
        "cpu-clock|parse|4000
cpu-clock|emit|1500
cpu-clock|main|1000
cpu-clock|second|20
cpu-clock|first|10
cycles|dot|40
cycles|[unknown]|2
page-faults|emit|7"
    assert_equal "$(documented 'Samples by whole stack' | head -n 2)" $'main;emit|3\nmain;parse|2'
    assert_equal "$(documented 'What lived at an address at a time')" 'first||2000|3000'
    assert_equal "$(documented 'Which run was the heavy one')" \
        "samples.data||cpu-clock|6500
jit.data||cpu-clock|30
stdin||cycles|42
calls.trace|old|methods|12000000
samples.data||page-faults|7"

    sqlite-export etm.tps -o out.db
    assert_contains "$(documented 'The hottest ranges of an ETM trace')" '|3|6'
}

@test "in a real method trace every slice lies inside its parent" {
    need_corpus
    art-tokenize -q "$CORPUS/art/fenix-buffered.trace.gz" | frame-intern -q | sqlite-export -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT count(*) FROM slice s JOIN slice p ON p.id = s.parent_id
                         JOIN stack_profile_callsite c ON c.id = s.callsite_id
                         WHERE p.id < s.id AND p.depth = s.depth - 1 AND p.track_id = s.track_id
                           AND p.ts <= s.ts AND s.ts + s.dur <= p.ts + p.dur
                           AND c.parent_id = p.callsite_id AND c.depth = s.depth')" \
        "$(sql 'SELECT nullif(count(*), 0) FROM slice WHERE depth > 0')"
}

@test "every column of Perfetto's tables can be named" {
    sqlite-export calls.tps -o out.db
    local table columns
    while read -r table columns; do
        sql "SELECT ${columns// /,} FROM $table" >/dev/null
    done <<'END'
process id upid pid name start_ts end_ts parent_upid uid android_appid android_user_id cmdline arg_set_id machine_id
thread id utid tid name start_ts end_ts upid is_main_thread is_idle machine_id arg_set_id
slice id ts dur track_id category name depth parent_id arg_set_id thread_ts thread_dur thread_instruction_count thread_instruction_delta
perf_sample id ts utid cpu cpu_mode callsite_id unwind_error perf_session_id
cpu_profile_stack_sample id ts callsite_id utid process_priority
stack_profile_mapping id build_id exact_offset start_offset start end load_bias name
stack_profile_frame id name mapping rel_pc symbol_set_id deobfuscated_name type
stack_profile_callsite id depth parent_id frame_id
stack_profile_symbol id symbol_set_id name source_file line_number inlined
jit_code id create_ts estimated_delete_ts utid start_address size function_name native_code_base64
jit_frame id jit_code_id frame_id
stats name key idx severity source value description machine_id trace_id
END
}

@test "a journal that an older database left is not allowed to spoil the new one" {
    local mode
    for mode in wal:wal delete:journal; do
        sqlite-export calls.tps -o out.db
        python - "${mode%:*}" <<'EOF'
import os
import sqlite3
import sys
database = sqlite3.connect("out.db", isolation_level=None)
database.executescript(f"""PRAGMA journal_mode = {sys.argv[1]}; PRAGMA cache_size = 1;
    CREATE TABLE mine (x); BEGIN; INSERT INTO mine VALUES (zeroblob(1000000))""")
os._exit(0)
EOF
        fails_with 1 "out.db-${mode#*:}: this journal" sqlite-export calls.tps -o out.db
        assert_equal "$(sql 'SELECT count(*) FROM mine')" 0
    done

    # This mode keeps a spent journal.
    sql 'PRAGMA journal_mode = persist; DROP TABLE mine'
    [[ -s out.db-journal ]]
    sqlite-export calls.tps -o out.db
    assert_sound_database
}

@test "the output's path may be longer than SQLite takes" {
    local folder
    folder=$(printf 'a-folder-with-a-long-name/%.0s' {1..25})
    mkdir -p "$folder"
    sqlite-export calls.tps -o "$folder/deep.db"
    sqlite-export calls.tps -o out.db
    cmp "$folder/deep.db" out.db
}
