#!/bin/sh
# Packs a binary and the plugin's jar as an archive, a .deb and an .rpm. `make dist` runs it.
set -eu
if [ $# -ne 5 ]; then
  echo "usage: $0 VERSION ARCH BINARY JAR OUTPUT_DIR" >&2
  exit 2
fi
version=${1#v} arch=$2 binary=$3 jar=$4
case $version in '' | [!0-9]* | *[!0-9A-Za-z.+-]*)
  echo "$0: '$1' is no version; give one such as 1.2.0 or 1.2.0-rc1" >&2
  exit 2
  ;;
esac
umask 022
mkdir -p "$5"
out=$(cd "$5" && pwd) here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

name=headroom_${version}_linux_$arch
mkdir -p "$work/$name/systemd"
install -m 755 "$binary" "$work/$name/headroom"
install -m 644 "$jar" "$work/$name/headroom-spark.jar"
cd "$work/$name"
install -m 644 "$here/headroom.yaml" "$here/headroom.env" .
install -m 644 "$here"/../systemd/* systemd
tar --create --gzip --owner=0 --group=0 --numeric-owner --file "$out/$name.tar.gz" --directory .. "$name"

install "$here/postinstall.sh" "$here/preremove.sh" "$here/postremove.sh" .
for format in deb rpm; do
  # To both, a tilde sorts before the release that it leads up to.
  VERSION=$(echo "$version" | tr - '~') ARCH=$arch nfpm package --config "$here/nfpm.yaml" --packager $format --target "$out"
done
