#!/bin/bash
# Builds the release archive and the Debian package, which hold the same tree, or for Windows a zip file.
#
#     packaging/build.sh [--for windows|arm64] DIR [BINARY]
#
# Without BINARY it builds one. DEBFULLNAME and DEBEMAIL name the package's maintainer.
set -euo pipefail
umask 022
. "$(dirname "$0")/targets.sh"

usage() {
  echo "usage: $0 [--for windows|arm64] DIR [BINARY]" >&2
  exit 2
}

# needs PROGRAM PACKAGE
needs() {
  command -v "$1" >/dev/null && return
  echo "$0: $1 is missing: install $2" >&2
  exit 1
}

target= file=vklap tools= runner=() machine=$(uname -m)
if [ "${1:-}" = --for ]; then
  case ${2:-} in
    windows) target=$WINDOWS file=vklap.exe tools=x86_64-w64-mingw32- ;;
    arm64) target=$ARM machine=aarch64 tools=aarch64-linux-gnu- runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu) ;;
    *) usage ;;
  esac
  shift 2
fi
[ $# = 1 ] || [ $# = 2 ] || usage
case $target in
  "$WINDOWS") needs "${tools}gcc" gcc-mingw-w64-x86-64-win32 && needs zip zip ;;
  "$ARM") needs "${tools}gcc" "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross" && needs qemu-aarch64 qemu-user ;;&
  *) needs dpkg-shlibdeps dpkg-dev ;;
esac
mkdir -p "$1"
out=$(realpath "$1")
binary=${2:+$(realpath "$2")}
cd "$(dirname "$0")/.."
if [ -z "$binary" ]; then
  cargo build --release --locked --package vklap ${target:+--target "$target"}
  binary=${CARGO_TARGET_DIR:-target}/$target/release/$file
fi
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
# Dates in both files are the last commit's, so that one commit always gives the same bytes around its binary.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

shopt -s nullglob
manual=(./*.md ./LICENSE* docs examples)

# Names what was made, and gives the sums of all packages in the folder.
announce() {
  (cd "$out" && sha256sum vklap[-_]*.{tar.gz,deb,zip} >SHA256SUMS)
  printf '%s\n' "$@"
}

if [ "$target" = "$WINDOWS" ]; then
  name=vklap-$version-x86_64-windows
  install -Ds --strip-program="${tools}strip" "$binary" "$work/$name/$file"
  cp -r "${manual[@]}" "$work/$name"
  find "$work/$name" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
  (cd "$work" && find "$name" -type f | sort | TZ=UTC zip -q9X -@ "$name.zip" && mv "$name.zip" "$out")
  announce "$out/$name.zip"
  exit
fi

root=$work/debian/vklap
prefix=$root/usr
install -Ds --strip-program="${tools}strip" "$binary" "$prefix/bin/vklap"
vklap() { "${runner[@]}" "$binary" "$@"; }

vklap layer "$prefix/lib/vklap" >/dev/null 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
"${tools}strip" --strip-unneeded "$prefix"/lib/vklap/*.so
manifests=$prefix/share/vulkan/explicit_layer.d
mkdir -p "$manifests"
mv "$prefix"/lib/vklap/*.json "$manifests"
# A path relative to the manifest holds wherever the archive is unpacked.
sed -i 's|"library_path": "\./|"library_path": "../../../lib/vklap/|' "$manifests"/*.json

vklap man "$prefix/share/man/man1"
gzip -9n "$prefix"/share/man/man1/*.1
for completion in bash:bash-completion/completions/vklap zsh:zsh/vendor-completions/_vklap \
  fish:fish/vendor_completions.d/vklap.fish; do
  vklap completions "${completion%%:*}" | install -Dm644 /dev/stdin "$prefix/share/${completion#*:}"
done
mkdir -p "$prefix/share/doc/vklap"
cp -r "${manual[@]}" "$prefix/share/doc/vklap"

name=vklap-$version-$machine-linux
tar -C "$root" --transform "s|^usr|$name|" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -c usr |
  gzip -9n >"$out/$name.tar.gz"

# dpkg-shlibdeps wants a source package around it.
printf 'Source: vklap\n\nPackage: vklap\nArchitecture: any\n' >"$work/debian/control"
mkdir "$root/DEBIAN"
architecture=$([ "$target" = "$ARM" ] && echo arm64 || dpkg --print-architecture)
# Not for the 32-bit layer: a program that loads it has brought its libraries.
libraries=$(cd "$work" && DEB_HOST_ARCH=$architecture dpkg-shlibdeps -O ${tools:+-l"/usr/${tools%-}/lib"} \
  "$prefix/bin/vklap" "$prefix"/lib/vklap/*recorder.so)
# A cross-compiler has the target's libraries in packages of its own.
libraries=$(sed -E "s/-$architecture-cross|:$architecture//g" <<<"$libraries")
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

announce "$out/$name.tar.gz" "$out/$deb"
