#!/bin/sh
# Builds the static binaries and the Debian packages into dist/. Run it through `make dist`.
set -eu
umask 022

version=${1:?usage: dist.sh VERSION}
command -v dpkg-deb >/dev/null || { echo "dist.sh: the .deb needs dpkg-deb: install dpkg" >&2; exit 1; }
stage=$(mktemp -d)
trap 'rm -rf "${stage:?}"' EXIT
mkdir -p dist
rm -f dist/janitor-* dist/janitor_*.deb

export CGO_ENABLED=0
for os in linux darwin; do
	for arch in amd64 arm64; do
		GOOS=$os GOARCH=$arch go build -trimpath -o "dist/janitor-$os-$arch" \
			-ldflags "-s -w -X github.com/janitor/janitor/internal/cli.version=$version" ./cmd/janitor
	done
done

root=$stage/root
mkdir -p "$root/DEBIAN" "$root/usr/bin" "$root/usr/lib/systemd/user" "$root/usr/share/doc/janitor" "$root/usr/share/janitor"
go run ./packaging/dist "$root/usr/share"
gzip -9n "$root"/usr/share/man/man1/*.1
cp packaging/systemd/*.service packaging/systemd/*.timer "$root/usr/lib/systemd/user/"
cp packaging/prometheus/alerts.yml "$root/usr/share/janitor/"
cp -R README.md docs "$root/usr/share/doc/janitor/"
chmod -R u=rwX,go=rX "$root"

for arch in amd64 arm64; do
	install -m 755 "dist/janitor-linux-$arch" "$root/usr/bin/janitor"
	cat >"$root/DEBIAN/control" <<EOF
Package: janitor
Version: ${version#v}
Architecture: $arch
Maintainer: $(git log -1 --format='%cn <%ce>')
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: git (>= 1:2.31)
Suggests: tmux
Section: devel
Priority: optional
Description: reaps what dead AI coding agent runs leave behind
 Removes the git refs, diffs, cursor files, tmux sessions and worktrees of
 agent runs that are provably dead, can undo that, and reports the rest.
EOF
	dpkg-deb --root-owner-group --build "$root" "dist/janitor_${version#v}_$arch.deb"
done
