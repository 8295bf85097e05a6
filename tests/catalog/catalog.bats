#!/usr/bin/env bats
# The tools agree with the catalogue.

# bats file_tags=quick
load ../support/common

# Prints each option in a tool's help, with its argument.
options_of() {
    "$1" --help | grep -oP '^  (-\w, )?\K--[a-z0-9-]+( \S+)?'
}

@test "each option that the driver accepts reaches a tool that takes it" {
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 20
    art-tokenize app.trace | record-dump >rows
    echo 'main;work 1' >stacks
    mkdir snapshot
    touch snapshot/snapshot.ini
    local name argument options=() format formats command word
    while read -r name argument; do
        [[ $name =~ ^--(output|format|dry-run|jobs|list-needed|help|version|merge|aggregate|keep-inputs)$ ]] ||
            options+=("$name${argument:+=${argument%%|*}}")
    done < <(options_of tracepipe)
    ((${#options[@]} > 30))
    formats=$(options_of tracepipe | sed -n 's/^--format //p')
    for format in ${formats//|/ }; do
        tracepipe -n "${options[@]}" --format "$format" app.trace rows stacks snapshot
    done | tr '|;{}' '\n' | sort -u >commands
    grep -q 'record-filter.* --label=KEY=VALUE' commands
    while read -r -a command; do
        ((${#command[@]} > 0)) || continue
        options_of "${command[0]}" >known
        for word in "${command[@]}"; do
            [[ $word != --* ]] || grep -qE -- "^${word%%=*}( |$)" known || echo "${command[0]} $word"
        done
    done <commands >faults
    assert_equal "$(cat faults)" ""
}

@test "an option that no stage needs is accepted, with one warning" {
    echo 'main;work 1' >stacks
    fails_with 0 "--perf-map does nothing" tracepipe --perf-map a --perf-map b stacks -o out.folded
    cmp stacks out.folded
}

@test "a format that is not read is refused by name" {
    printf '# callgrind format\nfn=main\n1 20\n' >profile
    fails_with 1 "this is a callgrind profile" tracepipe profile
    fails_with 1 "this is a callgrind profile" folded-tokenize profile -o out.tps
    fails_with 1 "this is a callgrind profile" stack-fold profile
}

@test "other profilers' files are refused by name, with the command that converts them" {
    local bytes message
    while IFS='|' read -r bytes message; do
        printf '%b' "$bytes" >profile
        fails_with 1 "$message" tracepipe profile
        gzip -f profile
        fails_with 1 "$message" tracepipe profile.gz
    done <<'END'
FLR\0\0\2\0\1|jfrconv -o collapsed
JAVA PROFILE 1.0.2\0|a Java heap dump
\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x10\x27|go tool pprof -proto
\0\0\0\0\3\0\0\0\0\0\0\0\x10\x27|gperftools
{"$schema": "https://www.speedscope.app/file-format-schema.json"}|a speedscope profile
{\n "shared": {\n  "frames": []}}|a speedscope profile
<?xml version="1.0"?>\n<trace-query-result>\n|inferno-collapse-xctrace
Weight\tSelf Weight\t\tSymbol Name\n|stackcollapse-instruments.pl
\x17\x08Dtracing6\0|trace-cmd report
END
    mkdir app.trace && touch app.trace/form.template
    fails_with 1 "this is an Instruments trace; convert it with" tracepipe app.trace
    assert_equal "$(tracepipe --format folded - <<<'FLR;run 1')" 'FLR;run 1'
}

@test "the descriptors bring no library into a tool that does not use it" {
    local needed
    needed=$(readelf --dynamic "$BUILD/bin/stack-fold" "$BUILD/bin/art-tokenize" | grep NEEDED)
    assert_contains "$needed" libc.so
    assert_equal "$(grep -E 'sqlite|libdw|libelf|protobuf|yajl|inih|lzma' <<<"$needed")" ""
}
