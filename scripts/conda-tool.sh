#!/usr/bin/env bash
# conda-tool.sh PACKAGE[=VERSION]: installs a program that Debian lacks, or has too old, from
# conda-forge into build/conda, once, and prints the folder to add to PATH. It is for tests and
# benchmarks. Where micromamba is absent, it says so and exits with 77, and the caller skips.
set -euo pipefail

package=${1:?name a package of conda-forge}
home=$(realpath "$(dirname "$0")/..")/build/conda
prefix=$home/${package//[^[:alnum:].]/-}

if [[ ! -e $prefix.installed ]] && ! type -P micromamba >/dev/null; then
    echo "$package comes from conda-forge, and micromamba is not installed" >&2
    exit 77
fi

# Test files run in parallel, and may want the same program.
mkdir -p "$home"
exec 9>"$home/lock"
flock 9

if [[ ! -e $prefix.installed ]]; then
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "$package" >&2
    touch "$prefix.installed"
fi
echo "$prefix/bin"
