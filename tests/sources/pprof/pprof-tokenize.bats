#!/usr/bin/env bats
# pprof-tokenize on constructed profiles, and on the corpus beside its README and Go's pprof.
# shellcheck disable=SC2154 # run sets stderr

load ../../support/common

# Writes t.pb: a profile with two functions, one inlined in the other, and the text on stdin.
construct() {
    python -c '
import sys
from support.protobuf_files import profile

strings = "samples count cpu microseconds main inlined /bin/app thread worker tid zone eu".split()
tables = """
    sample_type { type: 1 unit: 2 } sample_type { type: 3 unit: 4 }
    mapping { id: 5 memory_start: 0x4000 memory_limit: 0x5000 file_offset: 0x100 filename: 7 }
    function { id: 2 name: 5 } function { id: 1 system_name: 6 }
    location { id: 900 line { function_id: 1 line: 3 } line { function_id: 2 line: 8 } }
    location { id: 2 mapping_id: 5 address: 0x4020 }
"""
open("t.pb", "wb").write(profile(sys.stdin.read() + tables, strings))'
}

@test "stacks run from the root, through inlined functions, with times in nanoseconds" {
    construct <<<'sample { location_id: [2, 900] value: [3, 70] } sample { value: [1, 5] }'
    pprof-tokenize --strict t.pb >t.tps
    assert_equal "$(stack-fold --strict t.tps)" "[unknown] 5000
main;inlined;app+0x120 70000"
    assert_equal "$(stack-fold --weight samples t.tps | total_weight)" 4
    assert_equal "$(gzip <t.pb | pprof-tokenize | stack-fold)" "$(stack-fold t.tps)"
}

@test "samples still count where their other value is zero" {
    construct <<<'sample { location_id: 900 value: [3, 0] } sample { value: [1, 5] }'
    assert_equal "$(pprof-tokenize t.pb | stack-fold --weight samples | total_weight)" 4
}

@test "a value too large for nanoseconds is counted as lost, and does not wrap around" {
    construct <<<'sample { location_id: 900 value: [1, 10000000000000000] } sample { value: [1, 5] }'
    assert_equal "$(pprof-tokenize --quiet t.pb | stack-fold)" "[unknown] 5000"
    fails_with 1 "does not fit in 64 bits" pprof-tokenize --strict t.pb -o t.tps
}

@test "the profile's default sample type is the default event" {
    construct <<<'sample { location_id: 900 value: [3, 70] } default_sample_type: 1'
    assert_equal "$(pprof-tokenize t.pb | stack-fold --quiet)" "main;inlined 3"
    assert_equal "$(pprof-tokenize t.pb | stack-fold --event cpu)" "main;inlined 70000"
}

@test "thread labels become threads, and other labels add no root" {
    construct <<'END'
sample { location_id: 900 value: [1, 1] label { key: 8 str: 9 } label { key: 10 num: 7 } }
sample { location_id: 900 value: [1, 2] label { key: 11 str: 12 } }
END
    assert_equal "$(pprof-tokenize t.pb | stack-fold)" "main;inlined 2000
worker;main;inlined 1000"
    assert_equal "$(pprof-tokenize t.pb | record-dump --kind thread | jq -c '[.tid, .labels]')" \
        '[7,[]]
[0,["zone=eu"]]'
}

@test "a dangling id or a short sample loses only itself, with a count" {
    construct <<<'sample { location_id: [1, 900] value: [1, 1] } sample { location_id: 2 value: 1 }'
    run --separate-stderr pprof-tokenize t.pb -o t.tps
    assert_contains "$stderr" "1 reference is to a location, function or string"
    assert_contains "$stderr" "1 of 2 samples (50%) does not have one value for each sample type"
    assert_equal "$(stack-fold t.tps)" "main;inlined;[unknown] 1000"
}

@test "a cut profile keeps what it can, and joined profiles are refused" {
    construct <<<'sample { location_id: 900 value: [1, 1] }'
    run --separate-stderr pprof-tokenize <(head -c -1 t.pb) -o t.tps
    assert_one_line "$stderr" "cut short"
    assert_equal "$(stack-fold t.tps)" "main;inlined 1000"
    fails_with 1 "no string table; it may be cut short" pprof-tokenize <(head -c 30 t.pb) -o t.tps
    fails_with 1 "give them as separate files" pprof-tokenize <(cat t.pb t.pb) -o t.tps
}

@test "the corpus gives its README's totals" {
    need_corpus
    local name total options
    while read -r name total options; do
        # shellcheck disable=SC2086
        assert_equal "$name $(pprof-tokenize --strict "$CORPUS/pprof/$name.pb.gz" |
            stack-fold --quiet $options | total_weight)" "$name $total"
    done <<'END'
go-sample-cpu 1760000000
go-sample-cpu 176 --weight samples
speedscope-simple 1500000000
speedscope-simple 150 --weight samples
large-cpu 240290000000
large-cpu 24029 --weight samples
cppbench-no-samples-type 7120000000
cppbench-heap 80935293
cppbench-heap 41063 --event objects
END
}

@test "every function of the corpus's Go profiles has the self time that Go's pprof gives it" {
    need_corpus
    local name
    for name in go-sample-cpu speedscope-simple; do
        assert_equal "$(pprof-tokenize "$CORPUS/pprof/$name.pb.gz" | stack-fold |
            awk '{ sub(/.*;/, ""); self[$1] += $2 } END { for (f in self) printf "%.0fns %s\n", self[f], f }' |
            sort)" \
            "$(go tool pprof -symbolize=none -unit=ns -nodefraction=0 -top "$CORPUS/pprof/$name.pb.gz" |
                awk '$1 ~ /^[0-9]+ns$/ { print $1, $6 }' | sort)"
    done
}
