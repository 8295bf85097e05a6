#!/usr/bin/env bash
# deb.sh BUILD VERSION: packs a finished build as BUILD/tracepipe_VERSION_ARCH.deb.
set -euo pipefail
umask 022

build=$(realpath "$1")
version=$2
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# dpkg-shlibdeps expects the layout of a source package.
tree=$work/debian/tracepipe
DESTDIR=$tree PREFIX=/usr ZSH_FOLDER=vendor-completions \
    scripts/package/install.sh install "$build" "$version" >/dev/null
mkdir "$tree/DEBIAN"
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$tree"/usr/bin/*)

cd "$tree"
strip usr/bin/*
gzip -9n usr/share/man/man1/*
ln -s LICENSE usr/share/doc/tracepipe/copyright
find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums

# libdebuginfod is loaded on demand, so dpkg-shlibdeps cannot see it.
cat >DEBIAN/control <<END
Package: tracepipe
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-tracepipe maintainers} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk --apparent-size usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: libdebuginfod1
Suggests: linux-perf, make, parallel, sqlite3
Section: devel
Priority: optional
Description: Unix filters that turn execution traces into profiles
 Reads Android method traces, perf.data, Perfetto traces, JIT code logs and
 Arm ETM traces. Writes flame graphs, reports, folded stacks, pprof profiles,
 timelines, SQLite databases and text for AutoFDO.
END

package=$build/tracepipe_${version}_$architecture.deb
dpkg-deb --root-owner-group --build . "$package" >/dev/null
echo "Wrote $package"
