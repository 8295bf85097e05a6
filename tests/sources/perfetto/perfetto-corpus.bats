#!/usr/bin/env bats
# perfetto-tokenize against the corpus's EXPECTED.json, which a reference reader and upstream's own
# tests supplied.

load ../../support/common
load perfetto

setup() {
    common_setup
    need_corpus
    TRACES=$CORPUS/perfetto
}

# expected FILE FILTER
expected() {
    jq -rc --arg file "$1" ".files[\$file] | $2" "$TRACES/EXPECTED.json"
}

@test "every trace gives the expected counts and names, with no warning" {
    local file
    for file in $(jq -r '.files | to_entries[] | select(.value.perf_samples + .value.slices > 0).key' \
        "$TRACES/EXPECTED.json"); do
        perfetto-tokenize --strict "$TRACES/$file" -o t.tps
        python - "$file" "$TRACES/EXPECTED.json" <<'END'
import collections, json, subprocess, sys

def column(kind, fields):
    command = ["record-dump", "--kind", kind, "--fields", fields, "t.tps"]
    return subprocess.check_output(command, text=True).splitlines()

def rows(kind):
    lines = subprocess.check_output(["record-dump", "--kind", kind, "t.tps"]).splitlines()
    return [json.loads(line) for line in lines]

def top(names, count):
    ranked = sorted(collections.Counter(names).items(), key=lambda item: (-item[1], item[0]))
    return [list(item) for item in ranked[:count]]

stored_names = {row["id"]: row["original_name"] or row["name"] for row in rows("frame")}
samples = rows("raw_sample")
leaves = [stored_names[row["frames"][0]] for row in samples if row["pcs"]]
entered = [line[6:] for line in column("call", "action,method") if line.startswith("enter")]
found = {
    "packets": next(int(row["value"]) for row in rows("fact") if row["key"] == "packets"),
    "perf_samples": len(samples),
    "samples_with_stack": len(leaves),
    "slices": len(entered),
    "v8_code_events": len(rows("code_change")),
    "top_leaves": top(leaves, 10),
    "top_slice_names": top(entered, 5),
}
for key, value in json.load(open(sys.argv[2]))["files"][sys.argv[1]].items():
    assert key == "upstream" or found[key] == value, (sys.argv[1], key, found[key], value)
END
    done
}

@test "the first stack of the traced_perf recording is upstream's" {
    local file=real/android-traced-perf.pftrace
    assert_equal "$(query "WITH s AS (SELECT * FROM perf_sample WHERE callsite_id IS NOT NULL
            ORDER BY ts LIMIT 1)
        SELECT ts, cpu, cpu_mode, pid, tid, process.name, c.depth + 1, m.name, f.name
        FROM s JOIN thread USING (utid) JOIN process USING (upid)
        JOIN stack_profile_callsite c ON c.id = callsite_id
        JOIN stack_profile_frame f ON f.id = c.frame_id
        JOIN stack_profile_mapping m ON m.id = f.mapping" "$TRACES/$file")" \
        "$(expected $file '.upstream.first_sample_with_stack |
            [.ts, .cpu, .cpu_mode, .pid, .tid, .process, .frames, .leaf[]] | join("|")')"
    assert_equal "$(stacks "$TRACES/$file" | awk -F';' 'NF && !seen++ { print $1 }')" \
        "$(expected $file '.upstream.first_sample_with_stack.root[1]')"
    assert_equal "$(counter perf_samples_skipped) $(counter perfetto_unwind_error)" "58 136"
}

@test "the one event among ftrace packets is upstream's" {
    local file=real/android-ftrace-one-event.pftrace
    assert_equal "$(resolved "$TRACES/$file" | rows slice '[.name, .thread, .tid] | @csv')" \
        "$(expected $file '.upstream | [.name, .thread, .tid] | @csv')"
}

@test "slices have upstream's times, categories, threads and processes" {
    local file=synthetic/track-event-monotonic-clock.pftrace
    local from='FROM slice JOIN thread_track t ON t.id = track_id JOIN thread USING (utid)
        LEFT JOIN process USING (upid) ORDER BY ts, slice.name'
    assert_equal "$(query "SELECT ts, dur, category, slice.name $from" "$TRACES/$file")" \
        "$(expected $file '.upstream.rows[] | join("|")')"

    rm t.db
    file=synthetic/track-event-thread-time.pftrace
    assert_equal "$(query "SELECT thread.name, process.name, ts, dur, category, slice.name $from" \
        "$TRACES/$file")" "$(expected $file '.upstream.rows | sort_by(.[2], .[5])[] | join("|")')"
    assert_equal "$(query "SELECT thread_dur $from LIMIT 3" | xargs)" "10000 30000 10000"

    # A process's own track has no name upstream, and here takes the process's.
    rm t.db
    file=synthetic/track-event-tracks.pftrace
    assert_equal "$(query "SELECT thread.name, process.name, ts, dur, category, slice.name $from" \
        "$TRACES/$file")" \
        "$(expected $file '.upstream.rows | sort_by(.[4], .[7])[] |
            [.[0] // .[2] // .[1], .[1] // .[3], .[4:][]] | join("|")')"
}

@test "samples have upstream's counts, build ids and frames" {
    local file=synthetic/perf-sample-counter-only.pftrace
    assert_equal "$(resolved "$TRACES/$file" | rows sample '[.ts, .stack[0], .mode, .weight] | @json')" \
        "$(expected $file '.upstream.rows[]')"

    file=synthetic/perf-sample-followers.pftrace
    assert_equal "$(resolved --followers "$TRACES/$file" | rows sample .weight)" \
        "$(expected $file '.upstream.rows[][1]')"

    file=synthetic/perf-sample-build-id.pftrace
    assert_equal "$(query 'SELECT m.name, build_id, rel_pc FROM stack_profile_frame
        JOIN stack_profile_mapping m ON m.id = mapping' "$TRACES/$file")" \
        "$(expected $file '.upstream.rows[] | join("|")')"

    file=synthetic/perf-sample-interpreter.pftrace
    assert_equal "$(resolved "$TRACES/$file" | frame-symbolize --quiet | rows sample '.stack[]')" \
        "$(expected $file '.upstream.rows[][2]')"

    # Upstream shows a frame with no name as "unknown".
    assert_equal "$(stacks "$TRACES/synthetic/perf-sample-unnamed-frame.pftrace")" \
        "libc.so+0x7b;named_frame"
}

# shellcheck disable=SC2016 # the variable is jq's
@test "deobfuscation gives upstream's names, inlined functions and lines" {
    local file=synthetic/deobfuscate-package-guess.pftrace
    assert_equal "$(perfetto-tokenize "$TRACES/$file" |
        rows frame '[.original_name, .name] | @csv' | sort)" "$(expected $file '.upstream.rows[] | @csv')"

    file=synthetic/deobfuscate-inline.pftrace
    assert_equal "$(perfetto-tokenize "$TRACES/$file" | rows frame '
        .original_name as $name | ([.inline_names, .inline_lines] | transpose | reverse[] + [1]),
        [.name, .line, 0] | [$name] + . | @csv')" "$(expected $file '.upstream.rows[] | @csv')"
}
