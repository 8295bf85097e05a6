#!/usr/bin/env bats
# Code is never named from another build. Both builds run only `busy`, and the second has
# `never_called` where the first has `busy`.

load ../support/common
load helpers

stderr='' # bats sets it in `run`

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export FIRST=$PWD/first SECOND=$PWD/second
    gcc -O1 -fno-toplevel-reorder -Wl,--build-id "$SOURCES/two_builds.c" -o "$FIRST"
    gcc -O1 -fno-toplevel-reorder -Wl,--build-id -DSECOND "$SOURCES/two_builds.c" -o "$SECOND"
}

# record OPTION... COMMAND...: makes perf.data, with the first build as ./app.
record() {
    perf record -q -N -B --no-bpf-event -e cpu-clock:u -o probe.data true || skip "perf cannot record here"
    cp "$FIRST" app
    perf record -q -N --no-bpf-event -e cpu-clock:u -F 999 -o perf.data "$@"
    sleep 0.02 # file times move in steps
}

# functions FILE [OPTION...]: which of the two functions have samples. Now and then perf reports a
# lost sample or two even with room in its buffer, so the warning about that is left out.
functions() {
    local result=0
    tracepipe --format folded "$@" >stacks 2>warnings || result=$?
    sed '/lost while recording/d' warnings >&2
    { grep -oE 'busy|never_called' stacks || true; } | sort -u
    return $result
}

assert_named() {
    run -0 --separate-stderr functions "$@"
    assert_equal "$stderr" ""
    assert_equal "$output" busy
}

# assert_rejected NAMES FILE [OPTION...]
assert_rejected() {
    run -0 --separate-stderr functions "${@:2}"
    assert_equal "$output" "$1"
    assert_one_line "$stderr" "has changed"
    assert_contains "$stderr" "$PWD/app"
    assert_contains "$stderr" "--symfs"
}

# described COLUMNS [FACT...]: makes app.tps, with a frame in `busy` of ./app, and no build id.
described() {
    local columns=$1 fact
    shift
    {
        for fact; do
            jq -nc --arg fact "$fact" '$fact / "=" | {kind: "fact", key: .[0], value: .[1]}'
        done
        addresses "$FIRST" busy |
            python "$ROOT/tests/support/frames.py" "$FIRST" --name "$PWD/app" --build-id "" |
            jq -c "if .kind == \"mapping\" then . + {$columns} else . end"
    } | record-load >app.tps
}

device_of() {
    echo $(($(stat -c '%Hd << 32 | %Ld' "$1")))
}

@test "with no build ids, a copied recording, a hard link and a new mode lose no names" {
    record -z -g ./app
    assert_named perf.data
    ln app link
    chmod 700 app
    cp perf.data copy.data
    assert_named perf.data
    assert_named copy.data
    assert_named - <perf.data
}

@test "a binary that was rebuilt after the recording is rejected, until --symfs supplies it" {
    record -z ./app
    perf-tokenize perf.data -o saved.tps
    rm app
    cp -p "$SECOND" app # older than the recording, and perhaps in the same inode
    mkdir empty old
    assert_rejected "" perf.data
    assert_rejected "" saved.tps
    assert_rejected "" perf.data --symfs empty
    assert_equal "$(tracepipe --list-needed perf.data 2>/dev/null | grep -c "$PWD/app")" 0
    cp "$FIRST" old/app
    assert_named perf.data --symfs old
}

@test "a binary that was overwritten in place is rejected, and stays so in a merged stream" {
    record -z ./app
    cp "$SECOND" app
    assert_rejected "" perf.data
    tracepipe -q perf.data -o saved.tps
    record-merge saved.tps -o timed.tps
    record-merge --aggregate saved.tps -o summed.tps
    assert_rejected "" timed.tps
    assert_rejected "" summed.tps
}

@test "of two builds in one recording, only the last is named, with or without build ids" {
    for option in -z -g; do
        cp "$SECOND" next
        record $option sh -c './app; mv next app; ./app'
        assert_rejected busy perf.data
        cp perf.data copy.data
        assert_rejected busy copy.data
    done
}

@test "the header's id does not vouch for a file that was replaced before perf read it" {
    cp "$SECOND" next
    record sh -c './app; mv next app'
    put "$SECOND" "$HOME/.debug/$(id_path "$SECOND")/elf"
    assert_rejected "" perf.data
}

@test "a binary that was moved aside while perf read the ids does not take its successor's" {
    cp "$SECOND" next
    record sh -c './app; mv app first; mv next app; ./app'
    mv first app
    put "$SECOND" "$HOME/.debug/$(id_path "$SECOND")/elf"
    assert_named perf.data
}

@test "only a recording whose files have changed is read twice" {
    # On overlayfs and btrfs, perf and stat give a file different devices, so it is always read twice.
    [[ $(stat -f -c %T . /usr/lib) != *@(overlay|btrfs)* ]] || skip "files have two devices here"
    cp "$SECOND" next
    record sh -c 'sleep 0.05; ./app'
    touch -d '1 minute ago' app
    perf-tokenize perf.data | record-dump --kind mmap --fields name,mapped_by >mappings
    assert_equal "$(grep -F "$PWD/app" mappings | cut -f2 | sort -u)" 0
    mv next app
    perf-tokenize perf.data | record-dump --kind fact --fields key >facts
    grep -qx recorded_from facts
}

@test "a binary overwritten in place during the recording does not name its earlier run" {
    # The first run is dated from the end of perf.data, so the pause must outlast perf's shutdown.
    record -z sh -c "./app; sleep 3; cp '$SECOND' app; sleep 0.02; ./app"
    assert_rejected busy perf.data
}

@test "the header's id accepts the same build in a new file, and PERF_BUILDID_DIR is searched" {
    record ./app
    rm app
    cp "$FIRST" app
    sleep 0.02 # or a slow copy could pass for a recording during which the file changed
    cp perf.data copy.data
    assert_named perf.data
    assert_named copy.data
    cp "$SECOND" app
    assert_rejected "" perf.data
    put "$FIRST" "cache/$(id_path "$FIRST")/elf"
    PERF_BUILDID_DIR=$PWD/cache assert_named perf.data
}

@test "a mapping's own build id decides, even under --symfs" {
    perf record -q --buildid-mmap --no-bpf-event -e cpu-clock:u -o probe.data true || skip "no ids in mappings here"
    record --buildid-mmap ./app
    touch app
    assert_named perf.data
    put "$SECOND" symfs/app
    cp "$SECOND" app
    assert_rejected "" perf.data --symfs symfs
}

@test "the deleted mark rejects the file at that path" {
    cp "$SECOND" app
    described "name: \"$PWD/app (deleted)\""
    assert_rejected "" app.tps
    put "$FIRST" old/app
    assert_named app.tps --symfs old
}

@test "another inode counts only on the same host and device" {
    cp "$FIRST" app
    described "device: $(device_of app), inode: 1" "hostname=$(uname -n)"
    assert_rejected "" app.tps
    described "device: $(device_of app), inode: 1" "hostname=not-$(uname -n)"
    assert_named app.tps
    described "device: $(($(device_of app) + 1)), inode: 1" "hostname=$(uname -n)"
    assert_named app.tps
}

@test "a stream with none of the evidence, as version 1.0 wrote them, keeps its names" {
    described ""
    sleep 0.02
    cp "$FIRST" app
    assert_named app.tps
}

@test "with no build id, a debug file is taken from --symfs alone" {
    described ""
    objcopy --only-keep-debug "$FIRST" app.debug
    assert_equal "$(functions -q app.tps)" ""
    assert_named app.tps --symfs .
}

@test "an R8 map with no class is refused" {
    described ""
    for content in '' '\n' '# compiler: R8\n'; do
        printf '%b' "$content" >mapping.txt
        fails_with 1 "mapping.txt: the mapping file is empty" frame-symbolize --r8-map mapping.txt app.tps
    done
}

@test "a frame that names another R8 map as its own stays obfuscated" {
    printf '# pg_map_id: abc1234\r\ncom.Shop -> a:\r\n    void buy() -> b\r\n' >mapping.txt
    jq -nc '["r8-map-id-abc1234ff", "r8-map-id-def5678ff", "SourceFile"] | to_entries[] |
        {kind: "frame", id: (.key + 1), type: "managed", name: "a.b", file: .value}' |
        record-load >app.tps
    run -0 --separate-stderr names --r8-map mapping.txt app.tps
    assert_equal "$output" "$(lines com.Shop.buy a.b com.Shop.buy)"
    assert_one_line "$stderr" "obfuscated, because the mapping file is from another build"
}

@test "debuginfod's failures are told apart, and a dead server is dropped" {
    python "$SOURCES/servers.py" "$FIRST" "$(build_id "$FIRST")" "$(addresses "$FIRST" busy)"
}
