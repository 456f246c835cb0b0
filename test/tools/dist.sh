#!/bin/sh
# Builds an archive for each platform, and their checksums. Usage: dist.sh DIRECTORY OS/ARCH...
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/../.."
version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
for platform in "$@"; do
	name=berth-$version-${platform%/*}-${platform#*/}
	mkdir -p "$out/$name"
	GOOS=${platform%/*} GOARCH=${platform#*/} go build -ldflags '-s -w' -o "$out/$name/" ./cmd/berth
	cp -R README.md docs examples "$out/$name/"
	tar -C "$out" -czf "$out/$name.tar.gz" "$name"
	rm -r "${out:?}/$name"
done
cd "$out"
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
cat SHA256SUMS
