#!/usr/bin/env bats
# The record stream, JSON lines, and what every tool does alike.

# bats file_tags=quick
load ../support/common

setup_file() {
    python "$ROOT/tests/sources/art/art_sample.py" "$BATS_FILE_TMPDIR/a.trace" 600 1
    python "$ROOT/tests/sources/art/art_sample.py" "$BATS_FILE_TMPDIR/b.trace" 20 2
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR"/{a,b}.trace .
}

fold() {
    frame-intern | stack-fold "$@"
}

# Adds up folded lines by stack, without our tools.
sum_folded() {
    awk '{ weight = $NF; sub(/ [0-9]+$/, ""); sum[$0] += weight }
        END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | LC_ALL=C sort
}

separate_runs() {
    local trace
    for trace; do art-tokenize "$trace" | fold; done | sum_folded
}

# craft STATEMENTS: runs Python in which put(kind, body, stream) writes one record.
craft() {
    python - <<EOF
import msgpack, sys
def put(kind, body, stream=1):
    sys.stdout.buffer.write(msgpack.packb([kind, stream, body]))
def header(major=1, order="none"):
    put("tracepipe", {"version": [major, 0], "order": order})
def batch(kind, types, rows=1, **columns):
    put("schema", {"kind": kind, "columns": types})
    put(kind, {"rows": rows, "columns": columns})
def end():
    put("end", {"status": "ok"})
$1
EOF
}

@test "concatenated streams fold to the sum of the separate runs" {
    art-tokenize a.trace >a.tps
    art-tokenize b.trace | gzip >b.tps.gz
    assert_equal "$({ cat a.tps; zcat b.tps.gz; } | fold)" "$(separate_runs a.trace b.trace)"
    assert_equal "$(frame-intern a.tps b.tps.gz | stack-fold)" "$(separate_runs a.trace b.trace)"
    assert_equal "$(art-tokenize b.trace b.trace | fold)" "$(separate_runs b.trace b.trace)"
}

@test "parallel writers on one pipe fold to the sum of the separate runs" {
    local traces=(a.trace b.trace a.trace a.trace b.trace a.trace a.trace a.trace a.trace a.trace)
    separate_runs "${traces[@]}" >expected
    printf '%s\n' "${traces[@]}" | xargs -P8 -n1 art-tokenize | fold --expect 10 | cmp - expected
    # shellcheck disable=SC2016 # for the inner shell
    printf '%s\n' "${traces[@]}" | xargs -P8 -n1 sh -c 'art-tokenize <"$0" | frame-intern' |
        stack-fold --expect 10 | cmp - expected
    printf '%s\n' "${traces[@]}" | xargs -P8 -n1 art-tokenize >shared.tps
    fold <shared.tps | cmp - expected
}

@test "a stream that is still open keeps its id, and its finished records flow" {
    mkfifo input
    # shellcheck disable=SC2094 # the second writer waits until the first has written
    {
        art-tokenize input &
        until [[ -s out.tps ]]; do sleep 0.01; done
        art-tokenize b.trace
        touch second
        wait
    } >out.tps 3>&- &
    { head -c 200000 a.trace; until [[ -e second ]]; do sleep 0.01; done; tail -c +200001 a.trace; } >input
    wait $!
    assert_equal "$(record-dump --kind header,end --fields kind,stream out.tps | xargs)" "header 1 header 2 end 2 end 1"
    assert_equal "$(fold <out.tps)" "$(separate_runs a.trace b.trace)"
}

# shared_tails LENGTHS SHARED DISTANCES ITEMS: a stream of samples. Each argument is Python bytes.
shared_tails() {
    craft "header()
batch('raw_sample', {'pcs': 'address[]'}, rows=len($1), pcs=[[0, $1], [0, $4], [0, $2], [0, $3]])
end()"
}

@test "lists share tails as documented, and only tails that are there" {
    need jq
    need_msgpack
    shared_tails 'b"\3\1\0\1"' 'b"\0\2\1\3"' 'b"\0\1\2\2"' 'b"\1\2\3\4\5"' >good.tps
    assert_equal "$(record-dump --kind raw_sample good.tps | jq -r '.pcs | join(" ")')" \
        $'0x1 0x2 0x3\n0x4 0x2 0x3\n0x3\n0x5 0x4 0x2 0x3'

    shared_tails 'b"\1\1"' 'b"\0\2"' 'b"\0\1"' 'b"\1\2"' >too-long.tps
    shared_tails 'b"\1\1"' 'b"\0\1"' 'b"\0\2"' 'b"\1\2"' >too-far.tps
    shared_tails 'b"\1\1"' 'b"\0\1"' 'b"\0\0"' 'b"\1\2"' >itself.tps
    local file
    for file in too-long.tps too-far.tps itself.tps; do
        run -1 record-dump $file
        assert_contains "$output" "raw_sample.pcs shares a tail that is not there"
    done

    shared_tails 'b"\xff" + bytes(999)' 'b"\0" + b"\xff" * 999' 'b"\1" * 1000' 'bytes(255)' >many.tps
    run -1 record-dump many.tps
    assert_contains "$output" "over the limit on items in lists that share tails"
}

# repeating LENGTHS OWN NUMBER...: a stream of samples. The first two are Python bytes.
repeating() {
    local numbers=${*:3}
    craft "header()
repeats = b''.join(number.to_bytes(4, 'little') for number in [${numbers// /,}])
batch('raw_sample', {'stack_bytes': 'bytes'}, rows=len($1), stack_bytes=[[0, $1], $2, repeats])
end()"
}

@test "bytes repeat as documented, and only bytes that are there" {
    need jq
    need_msgpack
    repeating 'b"\4\5\3"' 'b"\1\2\3\4\5\6"' 5 3 4 0 3 8 >good.tps
    assert_equal "$(record-dump --kind raw_sample good.tps | jq -r .stack_bytes | xargs)" \
        "01020304 0502030401 020306"

    local numbers
    for numbers in "2 2 3" "2 2 1" "2 2 0" "3 1 1" "2 1 1" "1 1 1 1 2 2" "2 2" "2 2 2 0"; do
        # shellcheck disable=SC2086 # each number is an argument
        repeating 'b"\2\2"' 'b"ab"' $numbers >bad.tps
        run -1 record-dump bad.tps
        assert_contains "$output" "raw_sample.stack_bytes has repeats that do not fit its rows"
    done
}

@test "stacks that share callers come back whole, from a small stream" {
    need jq
    python - >rows.json <<'EOF'
import json, random
random.seed(1)
chains = [[random.getrandbits(47) for _ in range(random.randrange(60))] for _ in range(9)]
for _ in range(5000):
    own = [random.getrandbits(47) for _ in range(random.randrange(2))]
    chain = random.choice(chains)[random.choice([0, 0, 0, 5]):]
    print(json.dumps({"kind": "raw_sample", "pcs": [hex(pc) for pc in own + chain]}))
EOF
    record-load rows.json >rows.tps
    record-dump --kind raw_sample rows.tps | jq -c .pcs | cmp - <(jq -c .pcs rows.json)
    (($(wc -c <rows.tps) < $(grep -o 0x rows.json | wc -l) * 8 / 2))
}

@test "python3-msgpack reads a stream by the documented format" {
    need_msgpack
    art-tokenize b.trace | frame-intern >b.tps
    python - >actual <<'EOF'
import msgpack
kinds, total = [], 0
for kind, stream, body in msgpack.Unpacker(open("b.tps", "rb")):
    kinds.append(kind)
    if kind == "slice":
        base, cells = body["columns"]["self"]
        width = len(cells) // body["rows"]
        for row in range(body["rows"]):
            total += base + int.from_bytes(cells[row * width : (row + 1) * width], "little")
print(kinds[0], kinds[-1], total)
EOF
    assert_equal "$(<actual)" "tracepipe end $(stack-fold b.tps | total_weight)"
}

@test "record-dump | record-load changes no sink's output" {
    need jq
    art-tokenize --label build=7 b.trace b.trace >raw.tps
    frame-intern raw.tps >resolved.tps
    record-dump raw.tps | record-load | frame-intern >via-raw.tps
    record-dump resolved.tps | jq -c . | record-load >via-resolved.tps
    local sink
    for sink in stack-fold profile-report flame-render record-dump pprof-export perfetto-export; do
        $sink resolved.tps >expected
        $sink via-resolved.tps | cmp - expected
        [[ $sink == record-dump ]] || $sink via-raw.tps | cmp - expected
    done
}

@test "one jq line lists the main thread's calls over 16 ms" {
    need jq
    python -c '
from sources.art.art_trace import Trace
t = Trace(threads={1: "main", 2: "worker"})
for tid, name, start, length in (1, "a.A.slow", 0, 16001), (1, "a.A.quick", 20000, 16000), (2, "a.A.other", 0, 99000):
    t.enter(tid, name, start); t.exit(tid, name, start + length)
open("t.trace", "wb").write(t.buffered())'
    assert_equal "$(art-tokenize t.trace | frame-intern | record-dump --kind slice |
        jq -c 'select(.thread == "main" and .dur > 16e6) | {name, dur}')" '{"name":"a.A.slow","dur":16001000}'
}

@test "rows of one kind load without their definitions" {
    art-tokenize b.trace | fold >expected
    art-tokenize b.trace | record-dump --kind call | record-load | fold | cmp - expected
    art-tokenize b.trace | frame-intern | record-dump --kind slice | record-load | stack-fold | cmp - expected
    art-tokenize b.trace | frame-intern --totals | record-dump --kind total | record-load | stack-fold | cmp - expected
}

@test "rows written by hand need no header, schema or end, however they were saved" {
    printf '\xef\xbb\xbf%s\r\n\r\n  %s \r\n%s' \
        '{"kind":"sample","tid":7,"weight":5,"stack":["a;b","c\nd"]}' \
        '{"kind": "sample", "tid": 7, "weight": 2, "stack": []}' \
        '{"kind":"sample","tid":7,"weight":"0x10","stack":["a:b"]}' >rows
    assert_equal "$(record-load rows | stack-fold)" $'7;[unknown] 2\n7;a:b 16\n7;a:b;c d 5'
}

@test "a kind in another case is the same kind, and a mistyped one is a warning" {
    assert_equal "$(echo '{"kind":" Sample","stack":["a"]}' | record-load --strict | stack-fold)" "a 1"
    echo '{"kind":"smaple","stack":["a"]}' >rows
    fails_with 0 "such as smaple" record-load -o out rows
}

@test "an event whose type is in another case still gets the rows of that type" {
    record-load >rows.tps <<'END'
{"kind":"event","name":"spans","type":"Calls","has_weight":true}
{"kind":"slice","name":"a","ts":0,"dur":5}
END
    assert_equal "$(record-dump --kind event --fields name rows.tps)" spans
    assert_equal "$(stack-fold --event spans rows.tps)" 'a 5'
}

@test "a row written by hand counts whole, whatever the rows before it left out" {
    record-load >rows.tps <<'END'
{"kind":"sample","pid":1,"thread":"worker","stack":["a"]}
{"kind":"sample","pid":2,"thread":"worker","stack":["b"],"weight":5}
END
    assert_equal "$(stack-fold --root process rows.tps)" $'1;a 1\n2;b 5'
    record-load >rows.tps <<'END'
{"kind":"slice","name":"a","ts":0,"dur":5}
{"kind":"slice","name":"b","ts":5,"dur":5,"cpu_self":3}
END
    assert_equal "$(stack-fold --root none --weight cpu rows.tps)" 'b 3'
}

@test "a zero byte does not hide the rest of its line" {
    printf '{"kind":"sample"}\n\0{"kind":"sample"}\n' >rows.jsonl
    fails_with 1 "line 2" record-load -o rows.tps rows.jsonl
    assert_equal "$(printf 'a 1\nb\0c 2\n' | gzip | folded-tokenize | stack-fold)" $'a 1\nb c 2'
}

@test "a mistyped --kind is a warning, and a kind with no rows is not" {
    art-tokenize b.trace >b.tps
    fails_with 0 "nor in the input, such as calls" record-dump --kind calls b.tps
    assert_equal "$(record-dump --kind sample,range,schema b.tps 2>&1)" ""
}

@test "bad JSON lines are refused with their line number" {
    refuse() { printf '%s\n' '{"kind":"fact"}' "$1" >rows; fails_with 1 "rows: line 2: $2" record-load -o out rows; }
    refuse '{"kind":"call"' "not one JSON object"
    refuse '{"kind":"call","ts":1.5,"action":"enter"}' "ts is not a whole number"
    refuse '{"kind":"call","ts":1,"action":"leave"}' "action must be one of"
    refuse '{"kind":"callsite","frame":4}' "frame is 4, but no earlier frame"
    refuse '{"ts":1}' "a row needs a kind"
    art-tokenize b.trace | record-dump | sed '$d' >rows
    fails_with 1 "no end row" record-load -o out rows
}

@test "filters pass on kinds and columns that they do not know" {
    need jq
    record-load <<'EOF' | frame-intern | frame-symbolize | record-dump >rows
{"kind":"frame","id":5,"name":"f","owner":"ui"}
{"kind":"callsite","id":9,"frame":5}
{"kind":"schema","name":"allocation","columns":{"site":"ref(callsite)","at":"address[]"}}
{"kind":"allocation","site":9,"at":["0xffffffffffffffff"],"type":"Bitmap"}
{"kind":"sample","callsite":9,"phase":"start"}
EOF
    assert_equal "$(jq -c 'select(.kind == "allocation") | [.site, .at, .type]' rows)" '[1,["0xffffffffffffffff"],"Bitmap"]'
    assert_equal "$(jq -r '.owner // .phase // empty' rows | xargs)" "ui start"
}

@test "under global order, state rows take effect by time, ahead of events at that time" {
    need_msgpack
    craft '
header(order="global")
batch("mmap", {"ts": "time"}, 2, ts=[0, bytes([20, 30])])
batch("process_change", {"ts": "time"}, 2, ts=[0, bytes([20, 99])])
batch("raw_sample", {"ts": "time"}, 3, ts=[0, bytes([10, 20, 40])])
end()' >t.tps
    assert_equal "$(record-dump --fields ts,kind --kind mmap,process_change,raw_sample t.tps | xargs)" \
        "10 raw_sample 20 process_change 20 mmap 20 raw_sample 30 mmap 40 raw_sample 99 process_change"
}

@test "a cut stream fails every later stage, and -o leaves the old file" {
    art-tokenize b.trace >b.tps
    echo old >out
    local size whole
    whole=$(wc -c <b.tps)
    for size in 0 1 5 60 $(seq 100 1500 "$whole") $((whole - 1)); do
        run bash -c "head -c $size b.tps | frame-intern | stack-fold -o out; echo \${PIPESTATUS[@]:1}"
        assert_equal "${lines[-1]}" "1 1"
    done
    assert_equal "$(<out)" old
    assert_equal "$(ls -A)" $'a.trace\nb.tps\nb.trace\nout'
}

@test "a stage that is killed between two inputs fails every later stage" {
    mkfifo never
    echo old >out
    { art-tokenize b.trace never & echo $! >pid; wait; } | tee seen | frame-intern | stack-fold -o out 3>&- &
    local pipeline=$!
    exec 8>never
    until [[ -s seen && -s pid ]]; do sleep 0.01; done
    kill -KILL "$(<pid)"
    local result=0
    wait $pipeline || result=$?
    assert_equal $result 1
    assert_equal "$(<out)" old
}

@test "a failed input fails the job, unless --keep-going leaves it out" {
    : >empty
    art-tokenize b.trace empty b.trace >mixed.tps || assert_equal $? 1
    frame-intern mixed.tps >resolved.tps || assert_equal $? 1
    fails_with 1 "empty: an earlier stage failed: art-tokenize: the input is empty" stack-fold resolved.tps
    run -0 --separate-stderr stack-fold --keep-going resolved.tps
    assert_equal "$output" "$(separate_runs b.trace b.trace)"
    assert_contains "$stderr" "1 input failed and is left out"
    run -1 stack-fold --keep-going --strict resolved.tps
}

@test "--expect notices a writer that left no sign" {
    art-tokenize b.trace | frame-intern >b.tps
    fails_with 1 "expected 2 inputs, but 1 arrived" stack-fold --expect 2 b.tps
}

@test "a reader trusts no count, length or id" {
    need_msgpack
    refuse() { craft "$1" >bad.tps; fails_with 1 "$2" record-dump -o out bad.tps; }
    refuse 'header(major=2); end()' "format version 2.0"
    refuse 'header(); batch("span", {"end": "time"}, 2, end=[0, b"abc"]); end()' "wrong size"
    refuse 'header(); batch("span", {"end": "string"}); end()' "declared as string"
    refuse 'header(); batch("fact", {}, key=[3, b""]); end()' "string that is not defined"
    refuse 'header(); batch("total", {}, callsite=[1, b""]); end()' "id that is not defined"
    refuse 'header(); batch("callsite", {}, id=[1, b""], parent=[1, b""]); end()' "refers to a later row"
    refuse 'header(); batch("frame", {}, id=[7, b""]); end()' "must count up from 1"
    refuse 'header(); batch("call", {}, action=[9, b""]); end()' "value that this release does not know"
    refuse 'header(); put("span", {"rows": 1}); end()' "before its schema"
    refuse 'header(); header(); end()' "cut before its end record"
}

@test "every filter and sink refuses a newer major version by name" {
    need_msgpack
    python -c 'import msgpack, sys
sys.stdout.buffer.write(msgpack.packb(["tracepipe", 1, {"version": [2, 0]}]))' >newer.tps
    for tool in "$BUILD"/bin/*; do
        case ${tool##*/} in
        *-tokenize | record-load) continue ;;
        profile-diff) inputs=(newer.tps newer.tps) ;;
        *) inputs=(newer.tps) ;;
        esac
        run --separate-stderr "$tool" "${inputs[@]}" -o out.tps
        assert_contains "$tool $status $stderr" "$tool 1 "
        assert_contains "$stderr" "format version 2.0"
    done
}

@test "a sink says which stage is missing" {
    art-tokenize b.trace >b.tps
    fails_with 1 "pipe the stream through frame-intern" stack-fold b.tps
    fails_with 1 "this is an ART method trace, not a tracepipe stream" stack-fold b.trace
}

@test "every tool has help with an example, a version, and exit 2 for wrong usage" {
    local source tool
    for source in "$ROOT"/tools/*.c; do
        tool=$(basename "$source" .c)
        assert_contains "$($tool --help)" $'Example:\n  '
        assert_contains "$($tool --version)" "$tool 0."
        fails_with 2 "unknown option --stri" "$tool" --quiet --strict --stri
    done
}

@test "binary output is refused on a terminal" {
    run -2 script -qec 'art-tokenize b.trace' /dev/null
    assert_contains "$output" "this is a terminal"
}

@test "progress shows on a terminal only" {
    # Adds a record each tenth of a second, until `shown` has progress or $1 records have gone.
    cat >slowly <<'END'
{
    head -c 9000 b.trace
    for _ in $(seq "$1"); do
        grep -qs MiB shown && break
        sleep 0.1
        head -c 14 /dev/zero
    done
} | art-tokenize -o out.tps
END
    script -qec 'sh slowly 600' /dev/null >shown
    assert_contains "$(<shown)" "art-tokenize: stdin: 0 MiB"
    sh slowly 12 >shown 2>&1
    run -1 grep MiB shown
}

@test "a closed pipe ends a tool quietly, and a full disk fails it" {
    art-tokenize a.trace >a.tps
    assert_equal "$({ (trap '' PIPE; record-dump a.tps) | head -n 1 >/dev/null; } 2>&1)" ""
    fails_with 1 "No space left" art-tokenize -o /dev/full a.trace
    fails_with 1 "No space left" record-dump -o /dev/full a.tps
    fails_with 1 "No space left" sh -c 'record-dump --help >/dev/full'
    fails_with 1 "No space left" sh -c 'tracepipe -n a.trace >/dev/full'
}

@test "a closed stdin, stdout or stderr is never mistaken for another file" {
    head -c -5 b.trace >cut.trace
    art-tokenize -q cut.trace >expected.tps
    art-tokenize cut.trace 2>&- | cmp - expected.tps
    art-tokenize cut.trace -o named.tps 2>&-
    cmp named.tps expected.tps
    tracepipe cut.trace -o out.folded <&- >&- 2>&-
    fold <expected.tps | cmp - out.folded
    fails_with 1 "stdin: cannot read" sh -c 'art-tokenize -o out.tps <&-'
    fails_with 1 "stdout: cannot write" sh -c 'art-tokenize b.trace >&-'
}

@test "stdout onto an input is refused, since the input would never end" {
    art-tokenize b.trace | tee all.tps >before.tps
    fails_with 2 "all.tps: the output is also an input" sh -c 'record-filter all.tps >>all.tps'
    fails_with 2 "all.tps: the output is also an input" sh -c 'tracepipe --format tps all.tps >>all.tps'
    cmp all.tps before.tps
}

@test "-o follows a link, keeps the mode, writes a FIFO in place and refuses an input" {
    touch target
    chmod 640 target
    ln -s target link
    art-tokenize -o link b.trace
    assert_equal "$(stat -c '%F %a' link target | xargs)" "symbolic link 777 regular file 640"
    mkfifo fifo
    art-tokenize -o fifo b.trace 3>&- &
    cmp fifo target
    fails_with 2 "the output is also an input" frame-intern -o link target
}
