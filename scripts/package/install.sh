#!/usr/bin/env bash
# install.sh install BUILD VERSION  copies the tools and what goes with them under $DESTDIR$PREFIX
# install.sh uninstall              removes the same files, and needs no build
set -euo pipefail
shopt -s nullglob

# Only some shells expand the ~ in `make PREFIX=~/.local`.
prefix=${PREFIX:?}
prefix=${prefix/#\~/$HOME}
root=${DESTDIR:-}
root=${root/#\~/$HOME}$prefix
docs=share/doc/tracepipe
zsh_functions=share/zsh/${ZSH_FOLDER:-site-functions}
build='' described=''

mapfile -t tools < <(basename -s .c tools/*.c)

# Calls ACTION MODE SOURCE DESTINATION for everything that is installed.
each_file() {
    local action=$1 tool page
    for tool in "${tools[@]}"; do
        "$action" 755 "$build/bin/$tool" "$root/bin/$tool"
        "$action" 644 "$described/$tool.1" "$root/share/man/man1/$tool.1"
        "$action" 644 "$described/$tool.bash" "$root/share/bash-completion/completions/$tool"
        "$action" 644 "$described/$tool.zsh" "$root/$zsh_functions/_$tool"
    done
    "$action" 644 scripts/tracepipe.mk "$root/include/tracepipe.mk"
    for page in LICENSE *.md docs/*; do
        "$action" 644 "$page" "$root/$docs/$page"
    done
}

copy() {
    install -D -m "$1" -- "$2" "$3"
}

remove() {
    rm -f -- "$3"
}

case ${1:-} in
install)
    # Not in the build folder, where `sudo make install` would leave files that only root can remove.
    described=$(mktemp -d)
    trap 'rm -rf "$described"' EXIT
    build=$2
    python3 -B scripts/package/describe.py "$3" "$prefix/$docs" "$described" "${tools[@]/#/$build/bin/}"
    each_file copy
    echo "Installed ${#tools[@]} tools in $root/bin."
    ;;
uninstall)
    each_file remove
    [[ ! -d $root/$docs ]] || find "$root/$docs" -type d -empty -delete
    ;;
*)
    echo "usage: install.sh install BUILD VERSION | uninstall" >&2
    exit 2
    ;;
esac
