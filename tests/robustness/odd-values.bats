#!/usr/bin/env bats
# Input that is well formed, but that no recorder is likely to write. Fuzzing finds such cases.

# bats file_tags=quick
load ../support/common

@test "record-load finds an event by the name that a revision gave it" {
    run record-dump --kind total --fields event_id,event < <(record-load <<'END'
{"kind":"event","id":1,"name":"old"}
{"kind":"event","id":1,"name":"new"}
{"kind":"total","event":"new","count":1}
END
    )
    assert_equal "$output" $'1\tnew'
}

@test "a definition without an id revises nothing" {
    run record-dump --kind sample --fields thread < <(record-load <<'END'
{"kind":"thread","id":2,"tid":7,"name":"first"}
{"kind":"thread","tid":8,"name":"second"}
{"kind":"sample","thread_id":2}
{"kind":"sample","tid":8}
END
    )
    assert_equal "$output" $'first\nsecond'
}

@test "a revision that refers to itself is refused with its line" {
    printf '%s\n' '{"kind":"thread","id":1}' '{"kind":"thread","id":1,"previous":1}' >rows.jsonl
    fails_with 1 "line 2: previous must be an earlier thread" record-load rows.jsonl -o rows.tps
}

@test "a sum that passes 64 bits is an error, in each sink that sums" {
    local sink
    printf 'a 9223372036854775806\na 1\n' | folded-tokenize -o most.tps
    printf 'a 9223372036854775807\nb 1\n' | folded-tokenize -o past.tps
    assert_equal "$(stack-fold --strict most.tps)" "a 9223372036854775807"
    for sink in stack-fold profile-report flame-render pprof-export firefox-export 'record-merge --aggregate'; do
        # shellcheck disable=SC2086 # a sink may have options
        run -1 $sink past.tps past.tps -o out
        assert_contains "$output" "limit of a signed 64-bit number"
    done
}

@test "with negative weights, a share is one of the sum of magnitudes" {
    need jq
    printf 'grow 600\nshrink -300\nsmall 100\n' >delta.folded
    tracepipe delta.folded -o delta.json
    assert_equal "$(jq -c '[.rows[].self_percent | round]' delta.json)" "[60,10,-30]"
    assert_contains "$(tracepipe delta.folded | grep grow)" " 60.0 "
}

@test "pprof's drop_frames cuts a stack at a whole name, unless keep_frames matches it" {
    python - <<'END'
def number(field, value): return bytes([field << 3, value])
def message(field, data): return bytes([field << 3 | 2, len(data)]) + data

strings = ["", "main", "alloc", "inner", "alloc_kept", "realloc", "space", "bytes", "alloc.*", ".*kept"]
profile = message(1, number(1, 6) + number(2, 7)) + number(7, 8) + number(8, 9)
for stack, weight in ([3, 2, 1], 1), ([3, 4, 1], 2), ([5, 1], 4):
    profile += message(2, message(1, bytes(stack)) + number(2, weight))
for name in range(1, 6):
    profile += message(4, number(1, name) + message(4, number(1, name)))
    profile += message(5, number(1, name) + number(2, name))
with open("heap.pb", "wb") as file:
    file.write(profile + b"".join(message(6, text.encode()) for text in strings))
END
    assert_equal "$(pprof-tokenize heap.pb | stack-fold)" "main 1
main;alloc_kept;inner 2
main;realloc 4"
}
