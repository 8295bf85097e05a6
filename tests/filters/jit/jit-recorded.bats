#!/usr/bin/env bats
# Fresh recordings of node under code churn. tests/filters/jit/churn.py knows the right answer.

load ../../support/common

stderr='' # bats sets it in `run`

PERF=(perf record -q -N -e cpu-clock -F 2000 -g)
NODE=(node --expose-gc --perf-prof --interpreted-frames-native-stack)

setup() {
    common_setup
    need_corpus
    WORKLOADS=$(realpath "$CORPUS/../workloads")
    [[ -f $WORKLOADS/churn.js ]] || skip "there are no workloads beside the corpus"
    "${PERF[@]}" -o probe.data true 2>probe.log || skip "perf is not permitted: $(head -n 2 probe.log)"
}

teardown() {
    [[ -z ${MAP:-} ]] || rm -f "$MAP"
}

# record WORKLOAD [PERF OPTION...]: a phase lasts PHASE_MS, however little of it node gets to run.
record() {
    "${PERF[@]}" "${@:2}" -o perf.data "${NODE[@]}" "$WORKLOADS/$1" 6 3 "${PHASE_MS:-80}" >phases.tsv
}

intern() {
    perf-tokenize --quiet "$1" | jit-resolve | frame-intern -o "$2"
}

# Sets `right` to the number of rightly named leaves, and fails if it is 0 or any leaf is misnamed.
# The recording needs `-k mono`: the phases are timed by that clock, and perf's own drifts from it.
score() {
    local wrong
    read -r right wrong < <(python -m filters.jit.churn phases.tsv "$1")
    echo "$1: $right right, $wrong wrong"
    ((right > 0 && wrong == 0))
}

assert_as_good_as_perf_inject() {
    local theirs
    perf --buildid-dir "$PWD/cache" inject --jit -i "$1" -o injected.data
    read -r theirs _ < <(python -m filters.jit.churn phases.tsv injected.data)
    score ours.tps
    echo "perf inject: $theirs right"
    ((theirs > 0 && right >= theirs))
}

@test "churn.js has no misnamed leaf and as many right ones as perf inject, even once moved" {
    mkdir ran && cd ran
    record churn.js -k mono
    intern perf.data ours.tps
    assert_as_good_as_perf_inject perf.data

    cd .. && mv ran moved
    intern moved/perf.data moved.tps
    assert_equal "$(stack-fold moved.tps)" "$(stack-fold moved/ours.tps)"
}

@test "workers.js has no misnamed leaf and as many right ones as perf inject" {
    record workers.js -k mono
    intern perf.data ours.tps
    assert_as_good_as_perf_inject perf.data
}

# perf inject skips compressed records, so it cannot be the peer here.
@test "a compressed recording has no misnamed leaf, and next to none unnamed" {
    record churn.js -k mono -z
    intern perf.data ours.tps
    score ours.tps
    unnamed=$(stack-fold --weight samples ours.tps | awk '/\[\+0x[0-9a-f]+\] [0-9]+$/' | total_weight)
    ((unnamed * 20 <= right))
}

@test "live input that Ctrl-C ends is named as well as the same recording afterwards" {
    python - "${PERF[*]}" "${NODE[*]}" "$WORKLOADS/churn.js" <<'EOF'
import os, re, shlex, signal, subprocess, sys, time
from pathlib import Path

perf, node, workload = sys.argv[1:]
signal.signal(signal.SIGINT, signal.SIG_DFL)
phases = Path("phases.tsv")
phases.touch()
run = f"exec {node} {shlex.quote(workload)} 2000 6 60 >phases.tsv"
commands = [[*perf.split(), "-k", "mono", "-m", "16", "-o", "-", "sh", "-c", run]]
commands += [["tee", "-i", "perf.data"], ["perf-tokenize"], ["jit-resolve"]]
commands += [["frame-intern", "-o", "live.tps"]]
stages = []
for command in commands:
    stdin, group = (stages[-1].stdout, stages[0].pid) if stages else (subprocess.DEVNULL, 0)
    stages.append(subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, process_group=group))

def handles_interrupt(stage):
    masks = re.findall(r"Sig(?:Ign|Cgt):\t(\w+)", Path(f"/proc/{stage.pid}/status").read_text())
    return any(int(mask, 16) >> (signal.SIGINT - 1) & 1 for mask in masks)

while all(stage.poll() is None for stage in stages):
    if phases.read_text().count("\n") >= 12 and all(map(handles_interrupt, stages)):
        break
    time.sleep(0.02)
os.killpg(stages[0].pid, signal.SIGINT)
statuses = [stage.wait() for stage in stages]
assert not any(statuses[1:]), statuses
EOF
    intern perf.data afterwards.tps
    assert_equal "$(stack-fold live.tps)" "$(stack-fold afterwards.tps)"
    head -n 10 phases.tsv >whole.tsv # node dies with its last loads still in a buffer
    mv whole.tsv phases.tsv
    score live.tps
}

@test "without -k mono there is a warning, and code still gets names" {
    PHASE_MS=400 record churn.js # code stays unnamed within 50 ms of its address being reused
    run --separate-stderr intern perf.data ours.tps
    assert_contains "$stderr" "-k mono"
    (($(stack-fold ours.tps | grep -Ec 'p[0-9]_f[0-9]') > 0))
}

@test "node's own perf map is found in /tmp" {
    "${PERF[@]}" -k mono -o perf.data node --expose-gc --perf-basic-prof "$WORKLOADS/churn.js" 1 3 300 >phases.tsv
    MAP=/tmp/perf-$(perf script -i perf.data -F pid -G | awk 'END { print $1 }').map
    intern perf.data ours.tps
    score ours.tps
    assert_contains "$(record-dump --kind fact --fields value ours.tps)" "$MAP"
}
