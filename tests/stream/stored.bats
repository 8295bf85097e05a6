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

@test "stored streams export to every table, column and value of the stored database" {
    for folder in "$ROOT"/tests/stored/*/; do
        sqlite-export "$folder"/{art,perf,jit,etm}-resolved.tps -o now.db
        python - "$folder/all.db" now.db <<'END'
import sqlite3, sys
from collections import Counter
stored, now = (sqlite3.connect(f"file:{path}?mode=ro", uri=True) for path in sys.argv[1:])
assert stored.execute("SELECT count(*), sum(self_dur) FROM slice").fetchone() == (7, 12_000_000)
assert list(stored.execute("PRAGMA user_version")) == list(now.execute("PRAGMA user_version"))
for (table,) in stored.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"):
    columns = ", ".join(f"[{row[1]}]" for row in stored.execute(f"PRAGMA table_info({table})"))
    query = f"SELECT {columns} FROM {table}"
    assert Counter(stored.execute(query)) == Counter(now.execute(query)), table
END
    done
}
