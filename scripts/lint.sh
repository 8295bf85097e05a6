#!/usr/bin/env bash
# Everything in `make lint` but clang-tidy, which the Makefile runs file by file.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

status=0

check() {
    "$@" || {
        echo "lint: this found faults: ${*:1:6}" >&2
        status=1
    }
}

files_named() {
    local pattern
    for pattern; do
        find lib tools tests scripts -name node_modules -prune -o -type f -name "$pattern" -print
    done
}

# shellcheck disable=SC2317 # `check` calls it
reference_is_current() {
    python3 -B scripts/schema/generate.py schemas records.md | cmp -s - docs/records.md ||
        ! echo "docs/records.md is out of date: run make docs" >&2
}

mapfile -t c_files < <(files_named '*.c' '*.h')
mapfile -t shell_files < <(files_named '*.sh' '*.bash' '*.bats')
mapfile -t js_files < <(files_named '*.js')
node_tools=tests/browser/node_modules/.bin

check clang-format --dry-run --Werror "${c_files[@]}"
check xargs -n 8 -P "$(nproc)" shellcheck --external-sources < <(printf '%s\n' .ci/run "${shell_files[@]}")
check /usr/bin/flake8 --extend-exclude=node_modules scripts tests
check "$node_tools/eslint" --config tests/browser/eslint.config.js --max-warnings 0 "${js_files[@]}"
check "$node_tools/tsc" --project tests/browser
for folder in scripts/*/; do
    compgen -G "$folder*.py" >/dev/null && check env MYPYPATH=tests /usr/bin/mypy --no-error-summary "$folder"
done
check python3 -B scripts/layers/check.py
check reference_is_current
exit $status
