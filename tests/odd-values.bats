#!/usr/bin/env bats
# Input that is well formed, but that no recorder is likely to write. Fuzzing finds such cases.

load common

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

@test "a sum that passes 64 bits gets a warning, in each sink that sums" {
    local sink
    printf 'a 9223372036854775806\na 1\n' | folded-tokenize -o most.tps
    printf 'a 9223372036854775807\na 1\n' | folded-tokenize -o past.tps
    assert_equal "$(stack-fold --strict most.tps)" "a 9223372036854775807"
    for sink in stack-fold profile-report flame-render pprof-export 'record-merge --aggregate'; do
        # shellcheck disable=SC2086 # a sink may have options
        run -1 $sink --strict past.tps -o out
        assert_contains "$output" "limit of a signed 64-bit number"
    done
}
