# The last part of mess.sh, which sources it: what is too recent for a plain clean.

# ago MINUTES dates all that is made, committed or aged from here on.
ago() {
	past=$(($(date +%s) - $1 * 60))
	stamp=$(date -d "@$past" +%Y%m%d%H%M 2>/dev/null || date -r "$past" +%Y%m%d%H%M)
	export GIT_AUTHOR_DATE="$past +0000" GIT_COMMITTER_DATE="$past +0000"
}

# Two worktrees that wait out their week.
ago $((5 * 1440))
worktree api src/api/.claude/worktrees/paging claude/paging 30
age src/api/.claude/worktrees/paging src/api/.git/worktrees/paging
ago $((2 * 1440))
worktree shop src/shop/.claude/worktrees/coupons claude/coupons 19
age src/shop/.claude/worktrees/coupons src/shop/.git/worktrees/coupons

# A Claude Code that crashed 40 minutes ago. Its record, the worktree's lock and the variables of its command tie its leftovers together.
ago 40
session=c41f9e02-6b7d-4e38-a5c0-2d8f1b7a6e93
tree=src/shop/.claude/worktrees/cart
scratch=tmp/claude-$(id -u)/-src-shop/$session
worktree shop "$tree" claude/cart 44 && squash shop claude/cart
fill "$scratch/scratchpad/screenshot.png" 3
mkdir -p "$scratch/tasks" .claude/sessions

# Like a real dev server, it takes the next port if its own is in use. It ends with the demo.
cat >dev-server <<'SERVER'
use IO::Socket::INET;
my ($port, $socket) = 5173;
until ($socket = IO::Socket::INET->new(LocalAddr => "127.0.0.1", LocalPort => $port, Listen => 1)) {
	die "no free port: $!" if ++$port > 5999;
}
open my $file, ">", "$ENV{HOME}/.port.new" or die $!;
print $file "$port\n";
close $file;
rename "$ENV{HOME}/.port.new", "$ENV{HOME}/.port";
sleep 1 while -d $ENV{TMPDIR};
SERVER

# Claude Code runs a background task in a shell that leads a process session of its own.
cat >tmp/task <<'TASK'
use POSIX;
setsid;
$SIG{$_} = "DEFAULT" for qw(HUP INT QUIT);
exec "sh", "-c", q(eval 'perl ~/dev-server' && pwd -P >/dev/null);
TASK
(cd "$tree" && exec "$TMPDIR/claude" -c "$claude=$session CLAUDE_PID=\$\$ perl \"\$TMPDIR/task\" &") </dev/null >>"$scratch/tasks/b1.output" 2>&1 &
crashed=$!
wait "$crashed"
await .port "the dev server, which needs perl,"
printf '{"pid":%d,"sessionId":"%s","cwd":"%s"}\n' "$crashed" "$session" "$HOME/src/shop" >".claude/sessions/$crashed.json"
git -C src/shop worktree lock --reason "claude session cart (pid $crashed)" "$HOME/$tree"
age "$tree" src/shop/.git/worktrees/cart "$scratch" ".claude/sessions/$crashed.json"
