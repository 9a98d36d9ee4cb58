# Fills the scratch home of demo.sh with what agents leave behind, beside work that is wanted.
set -eu
[ "$(ls -A "$HOME")" = tmp ] || { echo "mess.sh needs an empty home: use make demo" >&2 && exit 2; }
: >.demo

# demo.sh puts this before the real one, so that janitor neither reads nor changes your crontab.
mkdir bin
cat >bin/crontab <<'CRONTAB'
#!/bin/sh
case $1 in
-l) cat "$HOME/.crontab" 2>/dev/null || { echo "no crontab for the demo" >&2 && exit 1; } ;;
-) cat >"$HOME/.crontab" ;;
*) exit 2 ;;
esac
CRONTAB
chmod +x bin/crontab

past=$(($(date +%s) - 12 * 86400))
stamp=$(date -d "@$past" +%Y%m%d%H%M 2>/dev/null || date -r "$past" +%Y%m%d%H%M)
export GIT_AUTHOR_DATE="$past +0000" GIT_COMMITTER_DATE="$past +0000"
git config --global user.name Demo
git config --global user.email demo@example.com
git config --global init.defaultBranch main

# fill FILE MIB
fill() { mkdir -p "$(dirname "$1")" && dd if=/dev/urandom of="$1" bs=1048576 count="$2" 2>/dev/null; }
age() { find "$@" -exec touch -h -t "$stamp" {} +; }

# worktree REPOSITORY PATH BRANCH MIB
worktree() {
	git -C "src/$1" worktree add --quiet -b "$3" "$HOME/$2"
	echo "// $3" >"$2/${3##*/}.js"
	git -C "$2" add . && git -C "$2" commit --quiet -m "$3"
	cp "src/$1/.env" "$2"
	fill "$2/node_modules/bundler/index.js" "$4"
	echo '{"name":"bundler","version":"1.0.0"}' >"$2/node_modules/bundler/package.json"
	echo '{"lockfileVersion":3,"packages":{"node_modules/bundler":{"version":"1.0.0"}}}' >"$2/node_modules/.package-lock.json"
}
squash() { git -C "src/$1" merge --quiet --squash "$2" >/dev/null 2>&1 && git -C "src/$1" commit --quiet -m "Squash $2"; }

for repo in shop api site; do
	git init --quiet "src/$repo"
	echo '{}' >"src/$repo/package.json"
	echo 'PORT=3000' >"src/$repo/.env"
	printf '%s\n' .claude .gemini .env node_modules '*.sqlite' >"src/$repo/.gitignore"
	git -C "src/$repo" add . && git -C "src/$repo" commit --quiet -m start
done
worktree shop src/shop/.claude/worktrees/login claude/login 38 && squash shop claude/login
worktree shop src/shop/.claude/worktrees/checkout claude/checkout 21
worktree api .codex/worktrees/7f3a/api codex/retry 27 && squash api codex/retry
worktree api src/api/.claude/worktrees/search claude/search 17
echo 'Not committed yet.' >src/shop/.claude/worktrees/checkout/notes.md
fill src/shop/.claude/worktrees/checkout/dev.sqlite 9
fill src/site/.git/objects/pack/tmp_pack_Xk29aQ 6

ended=5d1c0b7e-93a4-4c1f-8e26-0f7b3a9d4e11
fill "tmp/claude-$(id -u)/-src-shop/$ended/scratchpad/trace.json" 8
fill ".claude/projects/-src-shop/$ended.jsonl" 12
fill tmp/.3f9c2a7be1d04c55-00000000.so 5
# setup proposes a hook for each agent that has a directory here, or is on PATH.
mkdir -p .gemini .config/opencode
age src .claude .codex tmp
worktree site src/site/.gemini/worktrees/theme worktree-theme 14

# A stand-in for an MCP server, which holds $1 MiB until the demo is over. macOS hides the environment
# of sh and sleep, so a janitor that only waits for its input is there to show the marks.
cat >tmp/mcp-server <<'SERVER'
memory=$(head -c "$(($1 * 1048576))" /dev/zero | tr '\0' x)
: >"$TMPDIR/ready.$1"
{ cd / && while [ -d "$TMPDIR" ]; do sleep 1; done; } | janitor hook
SERVER

await() {
	tries=0
	until [ -e "$1" ]; do
		[ $((tries += 1)) -lt 300 ] || { echo "mess.sh: $2 did not start" >&2 && exit 1; }
		sleep 0.1
	done
}

# agent DIR MIB MARKS READER LAST: a shell under an agent's name starts a server on pipes, as the agent would.
ln -s /bin/sh tmp/claude
agent() {
	(cd "$1" && exec "$TMPDIR/claude" -c ": | $3 sh \"\$TMPDIR/mcp-server\" $2 | $4 & $5") </dev/null >/dev/null 2>&1 &
	await "tmp/ready.$2" "the stand-in for an MCP server"
}
claude='CLAUDECODE=1 CLAUDE_CODE_MESSAGING_SOCKET=$TMPDIR/cc-socks/$$.sock CLAUDE_CODE_SESSION_ID'
agent src/shop/.claude/worktrees/login 24 "$claude=$ended" : exit
agent src/api/.claude/worktrees/search 4 "$claude=b82e6f40-17cd-4a59-9d03-6c5e2f8a7b90" cat wait

. "$(dirname "$0")/recent.sh"

# What is younger than a second is shown with no age.
sleep 1
