# Reads a schedule on stdin, as schedule.py describes it, and writes its stream.
load_schedule() {
    python "${BASH_SOURCE[0]%/*}/schedule.py" | record-load
}
