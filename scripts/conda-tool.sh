#!/usr/bin/env bash
# conda-tool.sh PACKAGE[=VERSION]...: installs what Debian lacks, or has too old, from conda-forge
# into one folder of build/conda, once, and prints the folder to add to PATH. It is for tests and
# benchmarks. Where micromamba is absent, it says so and exits with 77, and the caller skips.
set -euo pipefail

packages=${*:?name a package of conda-forge}
home=$(realpath "$(dirname "$0")/..")/build/conda
prefix=$home/${packages//[^[:alnum:].]/-}

if [[ ! -e $prefix.installed ]] && ! type -P micromamba >/dev/null; then
    echo "micromamba is not installed, and is needed for conda-forge's $packages" >&2
    exit 77
fi

# Test files run in parallel, and may want the same program.
mkdir -p "$home"
exec 9>"$home/lock"
flock 9

if [[ ! -e $prefix.installed ]]; then
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "$@" >&2
    touch "$prefix.installed"
fi
echo "$prefix/bin"
