#!/usr/bin/env bash
# sysroot.sh ARCH FOLDER: unpacks Debian's ARCH builds of the libraries that the tools and unit tests
# link into FOLDER. apt works on a state of its own, so this needs no root and installs nothing.
set -euo pipefail

arch=$1
mkdir -p "$2"
root=$(realpath "$2")
state=$(mktemp -d "$root.apt.XXXXXX")
trap 'rm -rf "$state"' EXIT

# The system's hooks would refresh its own caches.
cat >"$state/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "$arch";
APT::Sandbox::User "$(id -un)";
Dir::State "$state";
Dir::State::Status "$state/status";
Dir::Cache "$state";
END

private_apt() {
    apt-get -qq -c "$state/apt.conf" "$@"
}

mapfile -t packages < <(awk '$1 == "build" && $3 !~ /^command:/ { print $2 }' \
    "$(dirname "$0")/packages.txt")

mkdir -p "$state/lists/partial" "$state/archives/partial"
touch "$state/status"
private_apt update
private_apt install --download-only --no-install-recommends --yes "${packages[@]}" libcmocka-dev

# The status file lets dpkg-query tell which versions are here.
mkdir -p "$root/var/lib/dpkg"
for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
    printf 'Status: install ok unpacked\n%s\n\n' "$(dpkg-deb --field "$package")"
done >"$root/var/lib/dpkg/status"

# An absolute link would lead out of the folder, to the host's own library.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfn "$root$(readlink "$link")" "$link"
done
