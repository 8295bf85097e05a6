#!/usr/bin/env bats
# What holds for every format: damaged files, files past a limit, and text however it was saved.
# The tables are in damage_samples.py, past_limits.py and saved_text.py.

load ../support/common

@test "a cut file gives what was whole and a message, unless it is a whole shorter file" {
    python "$ROOT/tests/robustness/damage.py" cuts
}

@test "changed bytes crash no stage, and do not pass a checksum in silence" {
    python "$ROOT/tests/robustness/damage.py" flips
}

@test "the output is the same however the input is compressed or split" {
    python "$ROOT/tests/robustness/damage.py" reads
}

@test "input past a limit is refused by name, in little time and memory" {
    python "$ROOT/tests/robustness/past_limits.py"
}

@test "the most repetitive real files are within the limit on compression" {
    python -c 'print("a 1\n" * 5_000_000, end="")' | zstd -19 >lines.zst
    assert_equal "$(folded-tokenize --strict lines.zst | stack-fold)" "a 5000000"

    python - <<'PYTHON' | zstd -19 >stacks.zst
import sys
from sources.perf.perf_data import Event, Recording
recording = Recording([Event(register_mask=3)])
for time in range(500):
    recording.sample(time, 7, [0x1000], registers=[1, 2], stack=bytes(65000))
sys.stdout.buffer.write(recording.as_pipe())
PYTHON
    perf-tokenize --strict stacks.zst | zstd -19 >stacks.tps.zst
    assert_equal "$(record-dump --strict --kind raw_sample --fields ts stacks.tps.zst | wc -l)" 500
}

@test "a name and a stack that just reach their limits pass" {
    python -c 'print("n" * 2**20, 1); print("a;" * 999_999 + "a 1")' | sort >most.folded
    folded-tokenize --strict most.folded | stack-fold --strict | cmp - most.folded
    tail -n 1 most.folded >name.folded
    tracepipe --strict --format folded name.folded | cmp - name.folded
}

@test "among many streams and kinds, every row is kept" {
    jq -nc 'range(2) as $turn | range(1; 100) as $n | {kind: "sample", stream: $n, stack: ["f"]},
        {kind: "own\($n)", stream: 1, text: "t", number: 1}' >rows
    record-load --quiet rows | record-filter --quiet >crowd.tps
    assert_equal "$(stack-fold --quiet crowd.tps)" "f 198"
    assert_equal "$(record-dump --quiet crowd.tps | grep -c '"own.*"text":"t","number":1')" 198
}

@test "text gives the same result however it was saved" {
    python "$ROOT/tests/robustness/saved_text.py" same
}

@test "text that could be misread gets a message with the cause and the line" {
    python "$ROOT/tests/robustness/saved_text.py" ambiguous
    printf '# rows\n\n[{"kind": "sample"}]\n' >array
    fails_with 1 "line 3 is text in an unknown format" tracepipe array -o out.folded
    printf 'ap\0p 7 1.000000: 1 cycles: 1f f (/a)\napp 7 2.000000: 1 cycles: 1f f (/a)\n' >nul
    fails_with 1 "line 1: the text holds a NUL byte" tracepipe nul -o out.folded
}
