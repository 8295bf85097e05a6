#!/usr/bin/env bats
# What earlier releases wrote must keep its meaning. tests/stored/ has a folder for each format
# version, from scripts/store-samples.sh. Never rewrite one to make a test pass.

# bats file_tags=quick
load ../support/common

# Worked out from the numbers in tests/support/export_inputs.py.
expected_stacks() {
    case $1 in
    art) printf '%s\n' 'main;app.Main.run 1000000' \
        'main;app.Main.run;app.Config.load;app.Disk.read 6000000' \
        'main;app.Main.run;app.View.draw 3000000' \
        'worker;app.Worker.loop 1000000' 'worker;app.Worker.loop;app.Disk.read 1000000' ;;
    perf) printf '%s\n' 'compiler;main;emit 1000' 'init;main 1000' 'lexer;main;parse 4000' \
        'linker;main;emit 500' ;;
    jit) printf '%s\n' 'node;first 10' 'node;second 20' ;;
    etm) echo '[1000.bin]+0x1000 6' ;;
    esac
}

@test "stored streams, raw and resolved, fold to the known stacks" {
    for folder in "$ROOT"/tests/stored/*/; do
        for source in art perf jit etm; do
            expected=$(expected_stacks $source)
            assert_equal "$(stack-fold -q "$folder/$source-resolved.tps")" "$expected"
            assert_equal "$(tracepipe -q --format folded "$folder/$source-raw.tps")" "$expected"
        done
        assert_equal "$(stack-fold --weight cpu "$folder/art-resolved.tps" | total_weight)" 4210000
    done
}

@test "stored streams show every row and key that they did" {
    for folder in "$ROOT"/tests/stored/*/; do
        record-dump "$folder"/*.tps -o now.jsonl
        python - "$folder/rows.jsonl" now.jsonl <<'END'
import json, sys
stored, now = ([json.loads(line) for line in open(path)] for path in sys.argv[1:])
assert len(stored) == len(now) > 100
for old, new in zip(stored, now):
    old.pop("version", None)  # a dump states its own
    assert old == {key: new[key] for key in old}, (old, new)
END
    done
}

@test "stored JSON lines load to the known total" {
    for folder in "$ROOT"/tests/stored/*/; do
        record-load "$folder/rows.jsonl" -o loaded.tps
        tracepipe -q loaded.tps --event methods -o out.folded
        assert_equal "$(total_weight <out.folded)" $((2 * 12000000)) # once raw, once resolved
    done
}

# assert_holds_all STORED NEW: the new database has every table, column and value of the stored one.
assert_holds_all() {
    python - "$@" <<'END'
import sqlite3, sys
from collections import Counter
stored, now = (sqlite3.connect(f"file:{path}?mode=ro", uri=True) for path in sys.argv[1:])
assert list(stored.execute("PRAGMA integrity_check")) == [("ok",)]
assert list(stored.execute("PRAGMA user_version")) == list(now.execute("PRAGMA user_version"))
for (table,) in stored.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"):
    columns = ", ".join(f"[{row[1]}]" for row in stored.execute(f"PRAGMA table_info({table})"))
    query = f"SELECT {columns} FROM {table}"
    assert Counter(stored.execute(query)) == Counter(now.execute(query)), table
END
}

# value DATABASE QUERY
value() {
    python -c 'import sqlite3, sys
print(*sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True).execute(sys.argv[2]).fetchone())' "$@"
}

@test "stored streams export to every table, column and value of the stored database" {
    for folder in "$ROOT"/tests/stored/*/; do
        sqlite-export "$folder"/{art,perf,jit,etm}-resolved.tps -o now.db
        assert_equal "$(value "$folder/all.db" 'SELECT count(*), sum(self_dur) FROM slice')" "7 12000000"
        assert_holds_all "$folder/all.db" now.db
        assert_equal "$(value now.db 'SELECT sum(slice_id = id) FROM slice')" 7
    done
}

# Version 1.0 had none of these. The numbers are those of tests/support/system_trace.py.
@test "stored system traces keep their states, counters, frames and heap" {
    for stored in "$ROOT"/tests/stored/*/system.db; do
        sqlite-export "${stored%.db}-resolved.tps" -o now.db
        assert_holds_all "$stored" now.db
        tracepipe -q "${stored%.db}-raw.tps" -o raw.db
        for database in "$stored" raw.db; do
            assert_equal "$(value "$database" 'SELECT
                (SELECT sum(dur) FROM thread_state WHERE dur > 0), (SELECT count(*) FROM counter),
                (SELECT dur FROM actual_frame_timeline_slice),
                (SELECT sum(size) FROM heap_profile_allocation)')" "1200 5 240 3072"
        done
    done
}
