#!/usr/bin/env bats
# Names stay text. Every string of a stream gets a mark that holds markup, quotes, line ends, escape
# sequences, a leading = and invalid UTF-8. A harmless mark shows what shape the result should have.

load ../support/common
load ../support/exports

names() {
    python "$ROOT/tests/robustness/names.py" "$@"
}

# Makes the folders hostile/ and harmless/, with the same streams in each.
mark_streams() {
    cat calls.tps samples.tps jit.tps etm.tps inlined.tps >all.tps
    { art-tokenize calls.trace && etm-tokenize "$BATS_FILE_TMPDIR/snapshot"; } >raw.tps
    record-filter --hide dot inlined.tps -o other.tps
    local mark stream
    for mark in hostile harmless; do
        mkdir $mark
        for stream in all raw inlined other; do names $mark $stream.tps >$mark/$stream.tps; done
    done
}

# check_table: each line of stdin is a reader of names.py, an exit status and a command.
check_table() {
    local reader expected command mark result
    mark_streams
    while read -r reader expected command; do
        echo "$command"
        for mark in hostile harmless; do
            result=0
            (cd $mark && sh -c "$command" >out </dev/null) || result=$?
            assert_equal $result "$expected"
        done
        names "$reader" hostile/out harmless/out
    done
}

@test "on the terminal: reports, diffs, folded stacks, fields, warnings and errors" {
    check_table <<'END'
terminal 0 profile-report all.tps 2>&1
terminal 0 for key in line binary package process input label:key; do profile-report --by $key inlined.tps; done
terminal 0 profile-report --callers dot inlined.tps
terminal 0 profile-report --source dot inlined.tps
terminal 3 profile-diff other.tps inlined.tps --fail-function-above 1 2>&1
terminal 0 stack-fold all.tps 2>&1
terminal 0 record-dump all.tps --fields name,stack,labels,input,losses,inline_names,thread
terminal 0 frame-symbolize --list-needed all.tps
terminal 0 tracepipe --summary raw.tps 2>&1
terminal 0 etm-decode raw.tps | autofdo-export
terminal 1 profile-report --event absent all.tps 2>&1
terminal 1 profile-report --strict all.tps 2>&1
terminal 1 record-filter --from absent all.tps 2>&1 >/dev/null
END
}

@test "in SVG, CSV, JSON and SQL" {
    check_table <<'END'
svg 0 flame-render --format svg inlined.tps
svg 0 profile-diff --format svg other.tps inlined.tps
csv 0 profile-report --format csv inlined.tps
csv 0 profile-report --format csv --by label:key inlined.tps
json 0 profile-report --format json all.tps
json 3 profile-diff --format json --fail-function-above 1 other.tps inlined.tps
json 0 firefox-export all.tps | gunzip
json 0 record-dump all.tps raw.tps
sqlite 0 sqlite-export all.tps
sqlite 0 record-merge all.tps | sqlite-export
END
}

@test "in the page, and in the page of a difference" {
    mark_streams
    cd hostile
    flame-render inlined.tps -o one.html
    profile-diff other.tps inlined.tps -o two.html
    node "$ROOT/tests/browser/flame.js" marked one.html
    node "$ROOT/tests/browser/flame.js" marked two.html
}

@test "in the command that tracepipe -n prints, which does the same in any shell" {
    local name=$'=a\'"$(touch ran)`touch ran`\e[2J\r\xc2\x9b\xff é\\\n' shell
    cp calls.trace "$name"

    local options=("$name" --label "k=$name" --format tps -o "$name$name")
    tracepipe "${options[@]}"
    mv "$name$name" expected
    tracepipe -n "${options[@]}" >plan
    run -1 env LC_ALL=C grep -a '[^ -~]' plan
    for shell in sh bash; do
        $shell plan
        cmp "$name$name" expected
        rm "$name$name"
    done
    [[ ! -e ran ]]
    assert_contains "$(tracepipe -n calls.trace -o é.svg)" "-o 'é.svg'"
    assert_contains "$(tracepipe -n calls.trace -o =a.svg)" "-o '=a.svg'"
}
