# Helpers for the tests of perfetto-tokenize.

# Runs the Python on stdin with a Trace, `t`, and writes that to t.pftrace. If the script sets
# `data`, it writes those bytes instead.
construct() {
    python -c '
import sys
from support.protobuf_files import *

t, data = Trace(), None
exec(sys.stdin.read())
open("t.pftrace", "wb").write(t.encoded() if data is None else data)'
}

# resolved [FILE] [OPTION...]
resolved() {
    perfetto-tokenize --quiet "${@:-t.pftrace}" | jit-resolve | frame-intern
}

# rows KIND FILTER: prints what a jq filter makes of each row of the stream on stdin.
rows() {
    record-dump --kind "$1" | jq -r "$2"
}

# Prints the thread, depth, name, start and duration of each slice, in order of start.
slices() {
    resolved "$@" | record-dump --kind slice |
        jq -rs 'sort_by(.ts, .depth, .thread)[] | "\(.thread) \(.depth) \(.name) \(.ts)+\(.dur)"'
}

# Prints the stack of each sample, in time order.
stacks() {
    resolved "$@" | rows sample '.stack | join(";")'
}

# query SQL [FILE]
query() {
    [[ -f t.db ]] || resolved "${@:2}" | sqlite-export -o t.db
    sqlite3 t.db "$1"
}

# Prints the counters of t.pftrace that warn.
losses() {
    query "SELECT name || ' ' || value FROM stats WHERE severity = 'data_loss' ORDER BY name"
}

# counter NAME [FILE]
counter() {
    query "SELECT total(value) FROM stats WHERE name = '$1'" "${@:2}" | cut -d. -f1
}
