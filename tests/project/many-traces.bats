#!/usr/bin/env bats
# The recipes of docs/many-traces.md, run as they stand there.
# TRACEPIPE_MANY=1000 sets how many traces the local ones get.

load ../support/common

COUNT=${TRACEPIPE_MANY:-16}
# shellcheck disable=SC2016 # names, not expansions
ODD_NAMES=('-n.trace' "it's\"\$(odd)\".trace" 'two  words.trace')

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    python -m support.export_inputs
    python -m sources.art.art_sample sample.trace 5
}

setup() {
    common_setup
    export HOME=$BATS_TEST_TMPDIR # for parallel's own files
    unset MAKEFLAGS
    SOURCES=("$BATS_FILE_TMPDIR"/{calls.trace,samples.data,sample.trace})
    EVENTS=(methods cpu-clock)
}

teardown() {
    [[ -z ${SSHD:-} ]] || { kill "$SSHD" && wait "$SSHD"; } || true
}

use_corpus_if_present() {
    [[ -d ${TRACEPIPE_CORPUS:-} ]] || return 0
    SOURCES=(
        "$TRACEPIPE_CORPUS"/art/{perflib-{basic,basic-api10,exception,mismatched},yamp-legacy}.trace.gz
        "$TRACEPIPE_CORPUS"/perf/simpleperf/perf_with_symbols.data
        "$TRACEPIPE_CORPUS"/perfetto/synthetic/track-event-tracks.pftrace
        "$TRACEPIPE_CORPUS"/pprof/go-sample-cpu.pb.gz
    )
    EVENTS=(methods cycles slices cpu)
}

# make_traces COUNT: links that many traces, lists them, and folds them one after another.
make_traces() {
    local names=("${ODD_NAMES[@]}") event
    while ((${#names[@]} < $1)); do names+=("${#names[@]}.trace"); done
    python - "${#SOURCES[@]}" "${SOURCES[@]}" "${names[@]}" <<'END'
import itertools, os, shutil, sys
count, paths = int(sys.argv[1]), sys.argv[2:]
copies = [shutil.copy(path, f"source-{number}") for number, path in enumerate(paths[:count])]
for copy, name in zip(itertools.cycle(copies), paths[count:]):
    os.link(copy, name)
END
    printf '%s\0' "${names[@]}" >list
    for event in "${EVENTS[@]}"; do
        tracepipe -q --event "$event" -o "serial-$event.folded" -- "${names[@]}"
        [[ -s serial-$event.folded ]]
    done
}

add_bad_trace() {
    head -c 50 "$BATS_FILE_TMPDIR/sample.trace" >bad.trace
    printf 'bad.trace\0' >>list
}

# assert_folds_as_serial [STREAM...]: night.tps does, together with these.
assert_folds_as_serial() {
    local event
    for event in "${EVENTS[@]}"; do
        stack-fold -q --event "$event" -- night.tps "$@" | cmp - "serial-$event.folded"
    done
}

# recipe HEADING: prints the first block of code under it.
recipe() {
    awk -v heading="$1" '$0 ~ "^#+ " heading { found = 1 } found && /^```/ { if (inside++) exit; next }
        inside' "$ROOT/docs/many-traces.md"
}

keeping_going() {
    sed 's/--aggregate/& --keep-going/'
}

# check_shell_recipe HEADING. Without pipefail, so that only the stream can tell of a failure.
check_shell_recipe() {
    run -0 sh -c "$(recipe "$1")"
    assert_folds_as_serial
    rm night.tps

    add_bad_trace
    run -1 sh -c "$(recipe "$1")"
    assert_contains "$output" bad.trace
    [[ ! -e night.tps ]]

    run -0 bash -o pipefail -c "$(recipe "$1" | keeping_going)"
    assert_contains "$output" bad.trace
    assert_folds_as_serial
    assert_contains "$(profile-report -q night.tps)" "1 input failed and is left out"
}

# Starts an sshd on loopback that lets this user in with a throwaway key, and sets SSHD to its pid.
# Its hosts are `near` and `far`; `down` cannot be reached.
start_sshd() {
    local port
    port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    ((EUID != 0)) || mkdir -p /run/sshd # where root's sshd drops its privileges
    mkdir remote
    ssh-keygen -q -t ed25519 -N '' -f host-key
    ssh-keygen -q -t ed25519 -N '' -f user-key
    echo "loopback $(<host-key.pub)" >known-hosts
    cat >sshd-config <<END
ListenAddress 127.0.0.1:$port
HostKey "$PWD/host-key"
AuthorizedKeysFile "$PWD/user-key.pub"
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
SetEnv "HOME=$PWD/remote" "PATH=$BUILD/bin:/usr/bin:/bin"
ForceCommand cd && eval "\$SSH_ORIGINAL_COMMAND"
END
    cat >ssh-config <<END
Host down
ProxyCommand false
Host *
HostName 127.0.0.1
Port $port
HostKeyAlias loopback
UserKnownHostsFile "$PWD/known-hosts"
IdentityFile "$PWD/user-key"
IdentitiesOnly yes
IdentityAgent none
BatchMode yes
KexAlgorithms curve25519-sha256
END
    /usr/sbin/sshd -D -e -f sshd-config 2>sshd.log 3>&- &
    SSHD=$!
    until grep -qs 'Server listening' sshd.log; do
        kill -0 "$SSHD" || { cat sshd.log && return 1; }
        sleep 0.02
    done
    export PARALLEL_SSH="ssh -F $PWD/ssh-config"
}

@test "xargs -P folds to the bytes of a serial run, and a bad file is named" {
    use_corpus_if_present
    make_traces "$COUNT"
    check_shell_recipe xargs
}

@test "so does GNU parallel" {
    use_corpus_if_present
    make_traces "$COUNT"
    check_shell_recipe "GNU parallel"
}

@test "so does make -j" {
    use_corpus_if_present
    make_traces "$COUNT"
    mkdir spaced
    mv two\ * spaced
    recipe Make >Makefile
    local make=(make -s -j 4 -I "$ROOT/scripts") spaced='spaced/two  words.tps'
    run -0 "${make[@]}" night.tps "$spaced"
    assert_folds_as_serial "$spaced"
    rm night.tps

    add_bad_trace
    run -2 "${make[@]}" night.tps
    assert_contains "$output" bad.trace
    [[ ! -e night.tps ]]

    recipe Make | keeping_going >Makefile
    run -0 "${make[@]}" night.tps
    assert_folds_as_serial "$spaced"
    assert_contains "$(profile-report -q night.tps)" "1 input failed and is left out"
}

@test "so does the driver's --jobs" {
    use_corpus_if_present
    make_traces "$COUNT"
    add_bad_trace
    run -1 tracepipe --jobs 4 --aggregate -o night.tps -- *.trace
    assert_contains "$output" bad.trace
    run -0 tracepipe --jobs 4 --aggregate --keep-going -o night.tps -- *.trace
    assert_folds_as_serial
}

@test "workers reduce the traces over ssh" {
    make_traces 3
    start_sshd
    printf '2/%s\n' near far >workers
    check_shell_recipe "Many machines"
    grep -q 'Accepted publickey' sshd.log
    assert_equal "$(find remote -name '*.trace')" ""
}

@test "a worker's share is never silently missing" {
    make_traces 3
    start_sshd
    printf '%s\n' 2/near 1/down >workers
    run -1 sh -c "$(recipe "Many machines" | keeping_going)"
    assert_contains "$output" "expected 3 inputs, but"

    # This worker is cut off in the middle of its answer.
    echo 3/near >workers
    run -1 sh -c "$(recipe "Many machines" | sed "s/-- {}/& '| head -c 500'/")"
    assert_contains "$output" "record-merge: stdin: "
    [[ ! -e night.tps ]]

    printf '%s\n' 2/near 1/down >workers
    run -0 sh -c "$(recipe "Many machines" | sed 's/--cleanup/& --retries 2/')"
    assert_folds_as_serial
}

@test "the commands that trace a spike to its run work" {
    mkdir runs
    local run
    for run in 1 2 3; do python -m sources.art.art_sample runs/$run.trace 5 $run; done
    run -0 sh -ec "$(recipe "Many traces"; recipe "Other ways"; recipe "Tracing a spike")"
    assert_contains "$output" runs/3.trace
    assert_equal "$(grep -zc '' list)" 3
    assert_equal "$(tracepipe --where build=new both.tps --format folded)" \
        "$(tracepipe runs/[23].trace --format folded)"
    [[ -s night.html && -s spike.html ]]
}
