#!/usr/bin/env bash
# packages.sh check            names the packages that the build lacks, and installs nothing
# packages.sh install GOAL...  installs what those goals of packages.txt lack
set -euo pipefail

list=$(dirname "$0")/packages.txt

is_present() {
    local how=${1%%:*} name names
    IFS='|' read -ra names <<<"${1#*:}"
    for name in "${names[@]}"; do
        # shellcheck disable=SC2086 # CPPFLAGS is a list of words
        case $how in
        command) command -v "$name" ;;
        library) pkg-config --exists "$name" ;;
        header) echo "#include <$name>" | ${CC:-cc} ${CPPFLAGS:-} -E - ;;
        esac >/dev/null 2>&1 && return 0
    done
    return 1
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Prints the packages that the given goals lack, one a line.
missing() {
    local goal package probe
    while read -r goal package probe; do
        [[ " $* " == *" $goal "* && -n $package ]] || continue
        if [[ -n $probe ]]; then
            is_present "$probe" || echo "$package"
        else
            is_installed "$package" || echo "$package"
        fi
    done <"$list"
}

# Other systems have other names for their packages, so this says what was looked for.
describe() {
    local package
    for package; do
        awk -v package="$package" '$2 == package {
            sub(/^library:/, "the pkg-config library ", $3)
            sub(/^header:/, "the header ", $3)
            sub(/^command:/, "the command ", $3)
            gsub(/\|/, " or ", $3)
            print "  " ($3 == "" ? "" : $3 ", from ") "Debian\047s " package
            exit
        }' "$list"
    done
}

check() {
    mapfile -t packages < <(missing build)
    ((${#packages[@]} == 0)) && return
    echo "missing packages: ${packages[*]}" >&2
    describe "${packages[@]}" >&2
    echo "install them with your package manager, or on Debian run: make demo" >&2
    exit 1
}

install() {
    mapfile -t packages < <(missing "$@")
    ((${#packages[@]} == 0)) && return
    if ! command -v apt-get >/dev/null; then
        echo "there is no apt-get here, so install these with your package manager:" >&2
        describe "${packages[@]}" >&2
        exit 1
    fi
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    echo "installing: ${packages[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

case ${1:-} in
check | install) "$@" ;;
*)
    echo "usage: packages.sh check | install GOAL..." >&2
    exit 2
    ;;
esac
