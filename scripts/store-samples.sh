#!/usr/bin/env bash
# store-samples.sh BUILD FOLDER: saves what a build writes for the traces of export_inputs.py and
# system_trace.py. Run it once for each new format version, into a new folder under
# tests/stored/.
set -euo pipefail

PATH=$(realpath "$1")/bin:$PATH
tests=$(realpath "$(dirname "$0")/../tests")
mkdir "$2"
folder=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

PYTHONPATH=$tests /usr/bin/python3 -B -m support.export_inputs
PYTHONPATH=$tests /usr/bin/python3 -B -m support.system_trace
art-tokenize --label build=old calls.trace -o "$folder/art-raw.tps"
perf-tokenize samples.data -o "$folder/perf-raw.tps"
perf-tokenize jit.data | jit-resolve --jitdump jit-42.dump --keep-code -o "$folder/jit-raw.tps"
etm-tokenize snapshot -o "$folder/etm-raw.tps"
perfetto-tokenize system.pftrace -o "$folder/system-raw.tps"

cd "$folder"
for source in art perf jit etm system; do
    tracepipe --quiet $source-raw.tps -o $source-resolved.tps
done
record-dump ./*.tps -o rows.jsonl
sqlite-export {art,perf,jit,etm}-resolved.tps -o all.db
sqlite-export system-resolved.tps -o system.db
for database in all.db system.db; do
    sqlite3 $database 'PRAGMA page_size = 512; VACUUM'
done
