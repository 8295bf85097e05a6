#!/usr/bin/env bash
# Checks that includes point one way: a folder of lib/ may include only itself and earlier layers.
set -euo pipefail
cd "$(dirname "$0")/.."

layers=(
    'base schemas'
    'stream'
    'tool'
    'profile r8'
    'symbols'
    'art perf perfetto pprof studio folded jit json filter merge report flame sqlite'
    'etm export unwind'
    'autofdo driver'
    'diff'
)

declare -A level
for index in "${!layers[@]}"; do
    for area in ${layers[index]}; do
        level[$area]=$index
    done
done

status=0
while IFS=: read -r file line included; do
    area=$(basename "$(dirname "$file")")
    included=${included#*\"}
    included=${included%/}
    if [[ $included != "$area" ]] && ((${level[$included]:-99} >= ${level[$area]:--1})); then
        echo "$file:$line: $area may not include $included; see scripts/layers.sh" >&2
        status=1
    fi
done < <(grep -n -o '^#include "[a-z0-9]*/' lib/*/*.[ch])
exit $status
