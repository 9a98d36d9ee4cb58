#!/bin/sh
# Runs the main job with an installed janitor, in a home and a temp dir of its own.
# Usage: smoke.sh PATH_TO_JANITOR [REPOSITORY_TO_CLONE]
set -eu

janitor=$(command -v "${1:?usage: smoke.sh PATH_TO_JANITOR [REPOSITORY_TO_CLONE]}")
janitor=$(cd "$(dirname "$janitor")" && pwd)/$(basename "$janitor")
sleep 600 &
owner=$!
work=$(mktemp -d)
trap '[ -z "$owner" ] || kill "$owner"; rm -rf "${work:?}"' EXIT

for name in $(env | sed -nE 's/^((GIT_|JANITOR_|XDG_|EGG_|CLAUDE|TMUX)[A-Za-z0-9_]*)=.*/\1/p'); do
	unset "$name"
done
export HOME="$work" TMPDIR="$work" JANITOR_TEMP_DIRS="$work" TMUX_TMPDIR="$work"
export DOCKER_HOST="unix://$work/none" CONTAINER_HOST="unix://$work/none"
git config --global user.name "Smoke test"
git config --global user.email smoke@example.com

if [ $# -gt 1 ]; then
	git clone --quiet "$2" "$work/remote"
else
	git -c init.defaultBranch=main init --quiet "$work/remote"
	git -C "$work/remote" commit --quiet --allow-empty -m first
fi
git clone --quiet --no-local "$work/remote" "$work/clone"
cd "$work/remote"
echo change >pull-request.txt
git add pull-request.txt
# janitor:ignore leaked-resource -- the trap removes the whole repository
git update-ref refs/pull/7/head "$(git commit-tree -p HEAD -m change "$(git write-tree)")"
cd "$work/clone"

vars=$("$janitor" run begin --pr 7 --owner-pid "$owner")
eval "$vars"
"$janitor" audit --fail-on medium
kill "$owner"
wait "$owner" 2>/dev/null || owner=
if "$janitor" audit --fail-on medium; then
	echo "smoke.sh: the audit missed the leak" >&2
	exit 1
fi
"$janitor" reap
[ -z "$(git for-each-ref refs/cr)$(find "$work" -name "$RUN" -o -name 'cross-review-*')" ]
git gc --quiet --prune=now
"$janitor" undo
[ "$(git rev-parse "$PRREF")" = "$HEAD_SHA" ]
git apply --check "$DIFFPATH"
git fsck --no-dangling
"$janitor" run end "$RUN"
echo "The main job works with $janitor."
