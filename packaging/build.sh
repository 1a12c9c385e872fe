#!/bin/bash
# Builds the release archive and the Debian package, which hold the same tree.
#
#     packaging/build.sh DIR [BINARY]
#
# Without BINARY it builds one. DEBFULLNAME and DEBEMAIL name the package's maintainer.
set -euo pipefail
umask 022

if [ $# -lt 1 ] || [ $# -gt 2 ]; then
  echo "usage: $0 DIR [BINARY]" >&2
  exit 2
fi
if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "$0: dpkg-shlibdeps is missing: install dpkg-dev" >&2
  exit 1
fi
mkdir -p "$1"
out=$(realpath "$1")
binary=${2:+$(realpath "$2")}
cd "$(dirname "$0")/.."
if [ -z "$binary" ]; then
  cargo build --release --locked --package vklap
  binary=${CARGO_TARGET_DIR:-target}/release/vklap
fi
version=$("$binary" --version | cut -d' ' -f2)
# Dates in both files are the last commit's, so that one commit always gives the same bytes around its binary.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

root=$work/debian/vklap
prefix=$root/usr
install -Ds "$binary" "$prefix/bin/vklap"

"$binary" layer "$prefix/lib/vklap" >/dev/null 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
strip --strip-unneeded "$prefix"/lib/vklap/*.so
manifests=$prefix/share/vulkan/explicit_layer.d
mkdir -p "$manifests"
mv "$prefix"/lib/vklap/*.json "$manifests"
# A path relative to the manifest holds wherever the archive is unpacked.
sed -i 's|"library_path": "\./|"library_path": "../../../lib/vklap/|' "$manifests"/*.json

"$binary" man "$prefix/share/man/man1"
gzip -9n "$prefix"/share/man/man1/*.1
for completion in bash:bash-completion/completions/vklap zsh:zsh/vendor-completions/_vklap \
  fish:fish/vendor_completions.d/vklap.fish; do
  "$binary" completions "${completion%%:*}" | install -Dm644 /dev/stdin "$prefix/share/${completion#*:}"
done
mkdir -p "$prefix/share/doc/vklap"
shopt -s nullglob
cp -r ./*.md ./LICENSE* docs examples "$prefix/share/doc/vklap"

name=vklap-$version-$(uname -m)-linux
tar -C "$root" --transform "s|^usr|$name|" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -c usr |
  gzip -9n >"$out/$name.tar.gz"

# dpkg-shlibdeps wants a source package around it.
printf 'Source: vklap\n\nPackage: vklap\nArchitecture: any\n' >"$work/debian/control"
mkdir "$root/DEBIAN"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$prefix/bin/vklap" "$prefix"/lib/vklap/*.so)
architecture=$(dpkg --print-architecture)
cat >"$root/DEBIAN/control" <<CONTROL
Package: vklap
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-vklap} <${DEBEMAIL:-vklap@example.invalid}>
Installed-Size: $(du -sk "$prefix" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libvulkan1
Recommends: mesa-vulkan-drivers | vulkan-icd
Suggests: vulkan-validationlayers
Section: devel
Priority: optional
Description: Vulkan trace recorder and replay analyzer
 Records an unmodified Vulkan program, replays it on any capable device with
 no window, times every GPU call, and tells CI whether it got slower.
CONTROL
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
deb=vklap_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$out/$deb" >/dev/null

(cd "$out" && sha256sum "$name.tar.gz" "$deb" >SHA256SUMS)
printf '%s\n' "$out/$name.tar.gz" "$out/$deb"
