#!/bin/sh
# Builds release archives and their checksums in dist/. Usage: deploy/dist.sh VERSION OS/ARCH...
set -eu
version=$1
shift
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir dist

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=stowage_${version#v}_${os}_$arch binary=$work/stowage format=tar.gz
	if [ "$os" = windows ]; then
		binary=$binary.exe format=zip
	fi
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath -ldflags "-s -w -X main.version=$version" -o "$binary" ./cmd/stowage
	# git writes both formats, with the commit's time on every file, so one commit gives the same bytes.
	git -c tar.umask=022 archive --prefix="$name/" --add-file="$binary" -o "dist/$name.$format" HEAD LICENSE
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum stowage_*; else shasum -a 256 stowage_*; fi >SHA256SUMS
cat SHA256SUMS
