#!/usr/bin/env bash
# demo.sh BUILD [TRACE]: draws a flame graph of TRACE, or of a synthetic sample.
set -euo pipefail

build=$1
trace=${2:-}
title=()

if [[ -z $trace ]]; then
    trace=$build/synthetic.trace
    title=(--title "Synthetic sample: a made-up shopping app")
    PYTHONPATH=$(dirname "$0")/../tests python3 -B -m sources.art.art_sample "$trace"
    echo "Wrote $trace, a synthetic sample. For a trace of your own: make demo TRACE=file"
fi
"$build/bin/tracepipe" "${title[@]}" -o "$build/demo.html" -- "$trace"
echo "Open $(realpath "$build/demo.html") in a browser. The tools are in $build/bin."
