# The tour of demo.sh, which runs it in the scratch home.
set -eu
[ -f "$HOME/.demo" ] || { echo "tour.sh cleans the home that it runs in: use make demo" >&2 && exit 2; }

say() { printf '\n# %s\n' "$*"; }
run() { printf '\n$ %s\n' "$*" && "$@"; }

say "A scratch home, with three repositories. Nothing of yours is touched."
say "Where did the disk and the memory go?"
run janitor status

say "Take what is provably dead. A plain 'janitor clean' would let you pick."
run janitor clean --yes --kill

say "The unsaved work is still there, and so is a running agent's worktree."
run cat src/shop/.claude/worktrees/checkout/notes.md
run ls src/api/.claude/worktrees

say "All of it comes back, but for installed packages and processes."
run janitor undo
run git -C src/shop branch
