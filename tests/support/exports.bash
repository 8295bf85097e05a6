# Shared by the tests of the exporters. Load it after `common`.

# Makes the traces of tests/support/export_inputs.py, and each one's resolved stream.
setup_file() {
    set -o pipefail
    cd "$BATS_FILE_TMPDIR" || return
    python -m support.export_inputs
    art-tokenize --label build=old calls.trace | frame-intern >calls.tps
    art-tokenize odd.trace | frame-intern >odd.tps
    perf-tokenize samples.data | frame-intern | frame-symbolize >samples.tps
    perf-tokenize jit.data | jit-resolve --jitdump jit-42.dump --keep-code | frame-intern >jit.tps
    etm-tokenize snapshot | etm-decode --quiet | frame-intern >etm.tps
    record-load >inlined.tps <<'END'
{"kind":"event","id":1,"name":"cycles","type":"samples","has_weight":true}
{"kind":"thread","id":1,"pid":5,"tid":6,"name":"render","process":"game","labels":["level=3"]}
{"kind":"mapping","id":1,"name":"/lib/libc.so.6","start":"0x1000","end":"0x2000"}
{"kind":"mapping","id":2,"name":"/opt/game","build_id":"c0ffee","start":"0x5000","end":"0x9000","exact_offset":"0x1000","load_bias":"0x10"}
{"kind":"frame","id":1,"mapping":1,"rel_pc":"0x20"}
{"kind":"frame","id":2,"name":"tick(int)","original_name":"_Z4ticki","mapping":2,"rel_pc":"0x1234","file":"loop.cc","line":10,"inline_names":["step","dot"],"inline_files":["body.h","vec.h"],"inline_lines":[20,30]}
{"kind":"callsite","id":1,"frame":1}
{"kind":"callsite","id":2,"parent":1,"frame":2}
{"kind":"sample","ts":1,"thread_id":1,"event_id":1,"callsite":2,"weight":40,"cpu":-1}
{"kind":"sample","ts":2,"thread_id":1,"event_id":1,"callsite":0,"weight":2,"cpu":3}
END
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR"/*.* .
}

# interleave STREAM...: writes the streams as one input, taking a record from each in turn.
interleave() {
    python - "$@" <<'END'
import itertools, msgpack, sys
streams = [list(msgpack.Unpacker(open(path, "rb"))) for path in sys.argv[1:]]
for turn in itertools.zip_longest(*streams):
    for number, record in enumerate(turn, 1):
        if record is not None:
            sys.stdout.buffer.write(msgpack.packb([record[0], number, record[2]]))
END
}

# without_end STREAM: writes all of a stream's rows, and then stops as if its writer had died.
without_end() {
    head -c -1 "$1"
}

# Go's pprof, which keeps nothing in the user's home.
pprof() {
    HOME=$BATS_TEST_TMPDIR go tool pprof "$@"
}

# sql QUERY: runs it on out.db.
sql() {
    sqlite3 -bail out.db "$1"
}

assert_sound_database() {
    assert_equal "$(sql 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
}

# documented HEADING: runs the query under that heading of docs/sql.md on out.db.
documented() {
    awk -v heading="### $1" '$0 == heading { found = 1 }
        found && $0 == "```" { exit }
        inside
        found && $0 == "```sql" { inside = 1 }' "$ROOT/docs/sql.md" | sqlite3 -bail out.db
}
