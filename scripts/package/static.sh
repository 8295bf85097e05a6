#!/usr/bin/env bash
# static.sh BUILD VERSION ARCH EXECUTABLE SYSROOT: packs a static executable, with a link for each
# tool, as BUILD/tracepipe-VERSION-linux-ARCH.tar.gz. The man pages and completions come from the
# tools in BUILD, and the licences from the Debian packages under SYSROOT.
set -euo pipefail
umask 022

build=$1 version=$2 architecture=$3 executable=$4 sysroot=$5
name=tracepipe-$version-linux-$architecture
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/$name
licences=$tree/share/doc/tracepipe/licences

# Of libdebuginfod only the header is used. The compiler adds parts of its own runtime.
linked_packages() {
    awk '$1 == "build" && $3 !~ /^command:/ && $2 != "libdebuginfod-dev" { print $2 }' \
        scripts/packages.txt
    echo libgcc-s1
}

copy_licences() {
    local package source release
    mkdir "$licences"
    cat >"$licences/README" <<END
bin/tracepipe holds code from the Debian source packages below. Each has its terms in a file of its
name here, and the licences that those files refer to are in common-licenses.

Some are under the LGPL. "apt-get source NAME=VERSION" fetches their sources. To use a changed
library, install it and run "make static" in the sources of tracepipe $version.

END
    for package in $(linked_packages); do
        # shellcheck disable=SC2016 # dpkg-query expands these
        read -r source release < <(dpkg-query --admindir="$sysroot/var/lib/dpkg" --show \
            --showformat='${source:Package} ${source:Version}\n' "$package")
        cp "$sysroot/usr/share/doc/$package/copyright" "$licences/$source"
        echo "$source=$release"
    done | sort -u >>"$licences/README"
    cp -r /usr/share/common-licenses "$licences"
}

if ! command -v dpkg-query >/dev/null; then
    echo "the archive takes its licences from Debian's packages, and there is no dpkg here" >&2
    exit 1
fi

DESTDIR=$work/ PREFIX=$name scripts/package/install.sh install "$build" "$version" >/dev/null
for tool in "$tree"/bin/*; do
    ln -sf tracepipe "$work/link"
    mv "$work/link" "$tool"
done
install -m 755 "$executable" "$tree/bin/tracepipe"
copy_licences

tar --create --gzip --file "$build/$name.tar.gz" --sort=name --owner=0 --group=0 --numeric-owner \
    --directory "$work" "$name"
echo "Wrote $build/$name.tar.gz"
