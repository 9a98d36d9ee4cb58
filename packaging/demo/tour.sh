# The tour of demo.sh, which runs it in the scratch home.
set -eu
[ -f "$HOME/.demo" ] || { echo "tour.sh cleans the home that it runs in: use make demo" >&2 && exit 2; }

say() { printf '\n# %s\n' "$*"; }
run() { printf '\n$ %s\n' "$*" && "$@"; }

say "A scratch home, with three repositories. Nothing of yours is touched."
say "Where did the disk and the memory go?"
run janitor status

say "An agent crashed 40 minutes ago, and its dev server still has port $(cat .port)."
run janitor session list

say "Clear all that it left: the server, the worktree with its packages, the merged branch and the scratch."
run janitor reap session:c41f9e02
run janitor log

say "Take all else that is provably dead. A plain 'janitor clean' would let you pick."
run janitor clean --yes --kill

say "The unsaved work is still there, and so is a running agent's worktree."
run cat src/shop/.claude/worktrees/checkout/notes.md
run ls src/api/.claude/worktrees

say "The last sweep comes back, but for installed packages and processes."
run janitor undo
run git -C src/shop branch
