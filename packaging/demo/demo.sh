#!/bin/sh
# Builds a small messy machine in a scratch home, and narrates status, a crash, clean and undo on it.
# With a COMMAND, such as "janitor clean" or "bash", it runs that there in place of the tour.
# Usage: demo.sh PATH_TO_JANITOR [COMMAND...]
set -eu

janitor=$(command -v "${1:?usage: demo.sh PATH_TO_JANITOR [COMMAND...]}")
shift
bin=$(cd "$(dirname "$janitor")" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)

# janitor judges only the processes of this HOME, and looks only where these variables point.
there() {
	(cd "$work/home" && exec env -i PATH="$bin:$PWD/bin:$PATH" TERM="${TERM:-dumb}" LANG="${LANG:-C}" NO_COLOR="${NO_COLOR:-}" COLUMNS="${COLUMNS:-}" \
		HOME="$PWD" TMPDIR="$PWD/tmp" JANITOR_TEMP_DIRS="$PWD/tmp" EGG_WAIT_CURSOR_DIR="$PWD/tmp" \
		TMUX_TMPDIR="$PWD/tmp" XDG_RUNTIME_DIR="$PWD/tmp" GIT_CONFIG_NOSYSTEM=1 \
		DOCKER_HOST="unix://$PWD/none" CONTAINER_HOST="unix://$PWD/none" "$@")
}

# The stand-in processes end once their directory is gone.
trap 'rm -rf "${work:?}"' EXIT
trap 'exit 130' INT TERM
work=$(cd "$work" && pwd -P)
mkdir -p "$work/home/tmp"
there sh "$here/mess.sh"
[ $# -gt 0 ] || set -- sh "$here/tour.sh"
there "$@"
