#!/usr/bin/env bash
# Builds the release packages into dist/; see docs/install.md. Needs Linux, Go, git, a C compiler and zip.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."
umask 022
export LC_ALL=C TZ=UTC

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
cyclonedx=github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@v1.10.0
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/arm64 windows/amd64}
native=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
helpers=$PWD/host/scripts/dist

die() { printf '%s\n' "$*" >&2; exit 1; }
need() { command -v "$1" >/dev/null || die "$2 needs $1. Install it, and try again."; }

# The tag of this commit; or else the last tag, with a suffix that sorts after it.
find_version() {
	git describe --tags --match 'v[0-9]*' --exact-match 2>/dev/null && return
	local last
	last=$(git describe --tags --match 'v[0-9]*' --abbrev=0 2>/dev/null) || last=v0.0.0
	git log -1 --format="$last+%cd.%h" --date=format-local:%Y%m%d%H%M%S
}

check_input() {
	[[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$ ]] || die "\"$VERSION\" is not a version. Give one, as in: make dist VERSION=1.2.3"
	for target in $targets; do
		go tool dist list | grep -xF -- "$target" >/dev/null || die "$target is not a target. Name one as in: make dist TARGETS=linux/amd64"
		[[ $target != windows/* ]] || need zip "The Windows archive"
		[[ $target != "$native" ]] || need "$(go env CC | cut -d' ' -f1)" "The build for this machine"
	done
}

# tool PACKAGE@VERSION installs it, once, and prints its path.
tool() {
	local name=${1##*/}
	local dir=${XDG_CACHE_HOME:-$HOME/.cache}/bulkhead-dist/$name
	[ -x "$dir/${name%@*}" ] || GOBIN=$dir go install "$1" >&2
	echo "$dir/${name%@*}"
}

# programs prints the main packages, each with 1 if it has C code and 0 if not.
programs() {
	local main
	for main in $(go list -f '{{if eq .Name "main"}}{{.ImportPath}}{{end}}' ./...); do
		if [ -n "$(go list -deps -f '{{if and .CgoFiles (not .Standard)}}C{{end}}' "$main")" ]; then
			echo "$main 1"
		else
			echo "$main 0"
		fi
	done
}

# third_party prints the licences of Go and of the modules whose "NAME FOLDER" lines are on its input.
third_party() {
	local module dir files file
	printf '==== Go ====\n\n'
	cat "$(go env GOROOT)/LICENSE"
	while read -r module dir; do
		[ "$dir" != "$PWD" ] || continue
		files=$(find "$dir" -type f -regextype posix-extended -iregex '.*/(licen[cs]e|copying|notice|patents)(-[a-z]+)?(\.txt|\.md)?' \
			-printf '%P\n' | sort)
		[ -n "$files" ] || die "$module has no licence file."
		while read -r file; do
			printf '\n==== %s: %s ====\n\n' "$module" "$file"
			cat "$dir/$file"
		done <<<"$files"
	done
	printf '\n==== PDFium ====\n\n'
	cat "$helpers/pdfium-licences.txt"
}

# build TARGET FOLDER makes the programs, and what says which code is in them. Only a
# program with C code is linked to the C library, and only for this machine.
build() (
	export GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=0
	local main has_c program
	[ "$1" != "$native" ] || CGO_ENABLED=1
	mkdir "$2/bin" "$2/sbom"
	programs >"$work/programs"
	while read -r main has_c; do
		CGO_ENABLED=$has_c
		go build -trimpath -ldflags="-s -w -X example.com/bulkhead/host/cli.release=$VERSION" -o "$2/bin/" "$main"
		go list -deps -f '{{with .Module}}{{.Path}} {{.Dir}}{{end}}' "$main"
	done <"$work/programs" | sort -u >"$work/modules"
	third_party <"$work/modules" >"$2/THIRD-PARTY.txt"
	for program in "$2"/bin/*; do
		"$cyclonedx" bin -json -std -noserial -notimestamp -version "v$VERSION" -output "$2/sbom/$(basename "$program" .exe).cdx.json" "$program"
	done
)

# pack TARGET NAME turns a folder in the work folder into packages.
pack() (
	cd "$work"
	find "$2" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	if [[ $1 == windows/* ]]; then
		find "$2" | sort | zip -qX -@ "out/$2.zip"
	else
		tar --sort=name --owner=0 --group=0 --numeric-owner -c "$2" | gzip -n >"out/$2.tar.gz"
	fi
	[[ $1 == linux/* ]] || return 0
	cd "$2"
	gzip -9n man/man1/*
	local glibc
	glibc=$(cat bin/* | grep -ao 'GLIBC_2\.[0-9]\+' | sort -V | tail -n 1) || true
	ARCH=${1#*/} LIBC=${glibc:+libc6 (>= ${glibc#GLIBC_})} "$nfpm" package --config "$helpers/nfpm.yaml" --target "../out/$2.deb" >/dev/null
)

VERSION=${VERSION:-$(find_version || true)}
export VERSION=${VERSION#v} MAINTAINER=${MAINTAINER:-The Bulkhead authors}
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
check_input
nfpm=$(tool $nfpm)
cyclonedx=$(tool $cyclonedx)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/out"
go run -trimpath -tags dist ./host/scripts/dist "$work/common" "$VERSION"
find . -maxdepth 1 \( -name LICENSE -o -name README.md -o -name CHANGELOG.md -o -name docs \) -exec cp -R --no-preserve=mode -t "$work/common" {} +
for target in $targets; do
	name=bulkhead_${VERSION}_${target/\//_}
	echo "Building $name"
	cp -R "$work/common" "$work/$name"
	build "$target" "$work/$name"
	pack "$target" "$name"
done
(cd "$work/out" && sha256sum bulkhead_* >SHA256SUMS)
rm -rf dist
mv "$work/out" dist
ls -l dist
