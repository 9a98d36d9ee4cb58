package containers_test

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv/enginetest"
	"github.com/janitor/janitor/report"
)

func TestEngines(t *testing.T) {
	enginetest.Each(t, func(t *testing.T, engine string) {
		for _, c := range []struct {
			name string
			test func(dock)
		}{
			{"compose", aStackGoesBeforeItsWorktreeAndComesBackAfter},
			{"verdicts", eachWorktreeGivesItsVerdict},
			{"makers", eachMakerIsKnown},
			{"mounts", aMountIsAUse},
			{"traffic", clientsAndTrafficHold},
			{"inside", fromInsideAContainerMissingProvesNothing},
			{"blind", inASandboxNoStackIsDead},
			{"volumes", aVolumeIsData},
			{"expiry", expiryRemovesWhatNobodyStarted},
			{"twins", aServerEndsWithItsOwnContainer},
			{"clientless", aServerWithoutItsClient},
			{"sessions", aSessionHasItsStack},
			{"calls", callsAreFewAndNoneBeforeAReview},
			{"hung", anEngineThatHangsKeepsWhatItMayMount},
			{"demand", aLookStartsNoEngine},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(newDock(t, engine)) })
		}
	})
}

const composeFile = `version: "3"
services:
  web:
    image: ` + image + `
    command: [httpd, -f, -h, /app]
    stop_signal: SIGKILL
    ports: ["8080:80"]
    volumes: [".:/app", "data:/data"]
volumes: {data: {}}
`

func aStackGoesBeforeItsWorktreeAndComesBackAfter(d dock) {
	d.Commit("docker-compose.yml", composeFile)
	dir, stack := d.worktree("fix"), "container:fix"
	d.client.In(dir).Run("docker-compose", "up", "-d").Exits(0)
	d.docker("exec", "fix_web_1", "sh", "-c", "echo rows >/data/db; cat /bin/busybox >/own")

	f := d.look().Judges(report.Dead, stack, dir).Of(stack)
	if f.Size == 0 || f.Details["ports"] != "8080" || len(f.Details["disk_bytes"]) < 7 || f.Agent != "claude" || !strings.HasSuffix(f.Fix, "reap containers worktrees") {
		d.T.Errorf("want its memory, port, disk, agent and a hint that works: %+v", f)
	}
	d.Janitor("status").Exits(0).Prints("containers")
	d.Janitor("explain", "port:8080").Prints(stack)
	d.Janitor("explain", "container:fix_web_1").Prints(stack)

	// Neither goes alone, nor unasked.
	d.With("JANITOR_WORKTREES_REAP=true").Janitor("reap").Exits(0)
	d.Janitor("reap", "containers").Exits(0)
	d.because(d.Report(0, "clean", "--yes"), report.Held, stack, "--kill")
	d.Stays(dir)
	d.running("fix_web_1")

	if r := d.clean().Did(report.Reaped, stack, dir).Judges(report.Held, "volume:fix_data"); r.Of(stack).Final {
		d.T.Error("a stop is called final")
	}
	d.Gone(dir)
	d.running()
	d.unlisted(d.look(), stack)

	if result := d.Janitor("undo", stack); result.Status == 0 || !strings.Contains(result.Stdout+result.Stderr, "Restore that first") {
		d.T.Errorf("want a refusal to start it without its worktree: %s", result)
	}
	d.Gone(dir)
	d.Janitor("undo").Exits(0)
	if got := d.docker("exec", "fix_web_1", "cat", "/data/db", "/app/index.html"); got != "rows\nhello" {
		d.T.Errorf("after the undo it has %q", got)
	}
	d.clean()
	d.running("fix_web_1")
}

func eachWorktreeGivesItsVerdict(d dock) {
	stack := func(name string, flags ...string) string {
		dir := d.worktree(name)
		d.service(name, name, dir, append(flags, "-v", dir+":/app")...)
		return dir
	}
	d.service("main", "main", d.Dir)
	d.dead("gone")

	// Two checkouts have one project's name.
	d.dead("shared")
	d.service("shared", "shared-db", d.Dir)
	d.dead("pair")
	fresh := d.worktree("fresh")
	d.Write(fresh+"/index.html", "hello\n")
	d.service("pair", "pair-db", fresh)

	mounted := d.worktree("mounted")
	d.service("outside", "outside", d.Home, "-v", mounted+":/app")

	busy, dirty, rooted := stack("busy"), stack("dirty"), stack("rooted")
	d.In(busy).Sleeper()
	d.Write(dirty+"/work.txt", "unsaved")
	d.Must(os.Lchown(d.Write(rooted+"/.claude/cache", "a container's"), 4242, 4242))
	d.idle(dirty)
	d.idle(rooted)

	d.Must(os.Rename(stack("renamed"), d.Home+"/elsewhere"))
	d.Git("worktree", "move", stack("moved"), d.Home+"/mine")
	d.service("unseen", "unseen", "/workspaces/app/.claude/worktrees/unseen")

	r := d.look()
	d.because(r, report.Foreign, "container:main", "no agent's worktree")
	d.because(r, report.Foreign, "container:shared", "no agent's worktree")
	d.because(r, report.Foreign, "container:outside", "no agent's worktree")
	d.because(r, report.Live, "container:pair", fresh+" stays")
	d.because(r, report.Live, "container:busy", "is working in it")
	d.because(r, report.Held, "container:dirty", "work.txt")
	d.because(r, report.Held, "container:rooted", "another user's")
	d.because(r, report.Held, "container:renamed", "moved to "+d.Home+"/elsewhere")
	d.because(r, report.Held, "container:moved", "moved to "+d.Home+"/mine")
	d.because(r, report.Held, "container:unseen", "is missing too")
	d.because(r, report.Dead, "container:gone", "is deleted")

	d.clean().Did(report.Reaped, "container:gone")
	d.Janitor("reap", "--force", "container:unseen").Exits(0)
	d.Janitor("reap", "--force", "container:main").Exits(1)
	d.Stays(mounted, busy, dirty, rooted)
	d.running("main", "shared-web", "shared-db", "pair-web", "pair-db", "outside", "busy", "dirty", "rooted", "renamed", "moved")
}

func eachMakerIsKnown(d dock) {
	dir := d.worktree("old")
	d.run("dev", "-l", "devcontainer.local_folder="+dir)
	d.run("supabase_db_new", "-l", "com.supabase.cli.project=new", "-l", "com.supabase.cli.workdir="+dir, "--restart", "unless-stopped")
	d.run("supabase_db_old", "-l", "com.supabase.cli.project=old")
	d.run("sandbox-0123456789ab", "-i", "--rm", "-e", "SANDBOX=sandbox-0123456789ab", "-v", dir+":"+dir, "-w", dir)
	d.run("plain", "-v", dir+":/app", "-l", "com.docker.compose.project=from-its-image")
	d.remove(dir)
	d.run("lost", "-l", "org.testcontainers=true", "-l", "org.testcontainers.sessionId=a")
	d.run("watched", "-l", "org.testcontainers=true", "-l", "org.testcontainers.sessionId=b")
	d.run("reaper_b", "-l", "org.testcontainers=true", "-l", "org.testcontainers.ryuk=true", "-l", "org.testcontainers.sessionId=b")

	r := d.look().Judges(report.Live, "container:old", "container:watched", "container:reaper_b")
	d.because(r, report.Held, "container:lost", "its reaper is gone")
	d.unlisted(r, "container:plain", "container:from-its-image")
	r = d.With("JANITOR_CONTAINERS_REAP=true").Report(0, "reap").Did(report.Reaped, "container:dev", "container:new", "container:sandbox-0123456789ab")
	if !r.Of("container:sandbox-0123456789ab").Final || r.Of("container:dev").Final {
		d.T.Errorf("only the end of a --rm container is final: %+v", r.Findings)
	}
	d.running("supabase_db_old", "plain", "lost", "watched", "reaper_b")
	d.Janitor("undo").Exits(0)
	d.running("supabase_db_old", "plain", "lost", "watched", "reaper_b", "dev", "supabase_db_new")
}

func aMountIsAUse(d dock) {
	whole, part, byVolume, stopped, free := d.worktree("whole"), d.worktree("part"), d.worktree("volume"), d.worktree("stopped"), d.worktree("free")
	run, unused := d.ShellRun("7-Ab12Cd", month), d.ShellRun("8-Ab12Cd", month)
	d.docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", "device="+byVolume, "bound")
	d.run("user", "-v", whole+":/a", "-v", part+"/index.html:/b", "-v", "bound:/c", "-v", run.Diff+":/d", "-v", d.Home+":/home")
	d.docker("create", "--name", "stopped", "-v", stopped+":/a", image, "sleep", "1")

	apart := d.apart()
	r := apart.Report(0, "audit", "--all")
	for _, target := range []string{whole, part, byVolume, run.Diff} {
		d.because(r, report.Live, target, "the container user mounts it")
	}
	apart.With("JANITOR_WORKTREES_REAP=true").Janitor("reap").Exits(0)
	apart.Janitor("reap", "--force", whole).Exits(1)
	d.Stays(whole, part, byVolume, run.Diff)
	d.Gone(stopped, free, unused.Diff)
}

func clientsAndTrafficHold(d dock) {
	d.docker("network", "create", "inner")
	dir := d.worktree("web")
	stack := d.service("web", "web", dir, "-p", "8081:80", "--network", "inner")
	d.service("web", "worker", dir, "--network", "inner")
	d.remove(dir)
	address := d.docker("inspect", "--format", "{{.NetworkSettings.Networks.inner.IPAddress}}", "web")
	d.look().Judges(report.Dead, stack)

	d.docker("exec", "worker", "wget", "-q", "-O", "/dev/null", "http://"+address+"/sh")
	d.look().Judges(report.Dead, stack)

	conn, err := net.Dial("tcp", "127.0.0.1:8081")
	d.Must(err)
	d.because(d.clean(), report.Held, stack, "a client is connected")
	d.Must(conn.Close())
	d.Eventually("it is quiet again", func() bool { return d.look().Of(stack).Verdict == report.Dead })

	conn, err = net.Dial("tcp", "127.0.0.1:8081")
	d.Must(err)
	_, err = io.WriteString(conn, "GET /none HTTP/1.0\r\n\r\n")
	d.Must(err)
	_, err = io.ReadAll(conn)
	d.Must(err)
	d.Must(conn.Close())
	d.because(d.Report(1, "reap", stack), report.Held, stack, "traffic from outside")
	d.running("web", "worker")
	d.clean().Did(report.Reaped, stack)
	d.running()
}

// fromInsideAContainerMissingProvesNothing reaches Podman too by Docker's command line, through its service.
func fromInsideAContainerMissingProvesNothing(d dock) {
	stack := d.dead("old")
	mark := d.Write("/run/.containerenv", "")
	defer func() { d.Must(os.Remove(mark)) }()
	inside := d.apart().With("DOCKER_HOST="+enginetest.Host, "CONTAINER_HOST="+enginetest.Host)
	if d.engine == "docker" {
		d.because(inside.Report(0, "reap", "containers"), report.Held, stack, "janitor runs in a container")
	} else { // This one has no cgroups, and so cannot say what traffic there is.
		d.because(inside.Report(3, "reap", "containers"), report.Unknown, stack, "stats failed")
	}
	d.client.Report(0, "reap", "containers").Did(report.Reaped, stack)
	d.running()
	d.client.Janitor("undo").Exits(0)
	d.running("old-web")
}

func inASandboxNoStackIsDead(d dock) {
	stack := d.dead("old")
	d.because(d.With("SANDBOX_RUNTIME=1").Report(3, "reap", "containers"), report.Unknown, stack, "sandbox")
	d.running("old-web")
	d.Report(0, "reap", "containers").Did(report.Reaped, stack)
}

func aVolumeIsData(d dock) {
	d.dead("down", "-v", "down_data:/data")
	d.docker("exec", "down-web", "sh", "-c", "cat /bin/busybox >/data/db")
	d.dead("twin", "-v", "twin_data:/data")
	d.dead("forced", "-v", "forced_data:/data")
	d.docker("volume", "create", "mine")
	d.look()
	d.docker("rm", "-f", "down-web", "twin-web", "forced-web")
	d.service("twin", "twin-web", d.Dir, "-v", "twin_data:/data")
	d.look()
	d.docker("rm", "-f", "twin-web")

	r := d.clean()
	d.because(r, report.Held, "volume:down_data", "MiB on disk")
	d.unlisted(r, "volume:twin_data", "volume:mine")
	forced := d.Report(0, "reap", "--force", "volume:forced_data").Sweep

	allowed := d.With("JANITOR_CONTAINERS_VOLUMES=true")
	allowed.Report(0, "reap", "containers").Did(report.Reaped, "volume:down_data")
	d.Janitor("undo").Exits(0)
	d.Janitor("trash", "empty").Exits(0)
	d.lists([]string{"down_data", "twin_data", "forced_data", "mine"}, "volume", "ls", "-q")

	d.Janitor("keep", "--release", "volume:down_data").Exits(0)
	allowed.Report(0, "reap", "containers").Did(report.Reaped, "volume:down_data")
	d.Janitor("trash", "empty").Exits(0)
	d.lists([]string{"twin_data", "forced_data", "mine"}, "volume", "ls", "-q")
	d.Janitor("trash", "empty", strconv.Itoa(forced)).Exits(0)
	d.lists([]string{"twin_data", "mine"}, "volume", "ls", "-q")
}

func expiryRemovesWhatNobodyStarted(d dock) {
	d.docker("network", "create", "--label", "com.docker.compose.project=old", "old_default")
	d.dead("old", "--network", "old_default", "-v", "old_data:/data")
	again := d.dead("again", "-v", "again_data:/data")
	d.With("JANITOR_CONTAINERS_VOLUMES=true").Janitor("reap", "containers").Exits(0)
	d.Janitor("reap", "containers").Exits(0)
	d.exist("old-web", "again-web")
	d.docker("start", "again-web")
	d.docker("stop", "again-web")

	d.With("JANITOR_TRASH_TTL=1ms").Janitor("reap").Exits(0)
	d.exist("again-web")
	d.lists(nil, "network", "ls", "-q", "--filter", "name=old_default")
	d.lists([]string{"again_data"}, "volume", "ls", "-q")

	d.Report(0, "reap", "containers", "--no-trash").Did(report.Reaped, again)
	d.exist()
}

func aServerEndsWithItsOwnContainer(d dock) {
	dying, living := d.claude(), d.claude()
	first := d.serve(serverArgs, serverMarks(dying)...)
	own := "container:" + d.newest(1)
	second := d.serve(serverArgs, serverMarks(living)...)
	twin := d.newest(2)
	byHand := d.serve(serverArgs)
	mine := d.newest(3)

	dying.KillGroup()
	first.drop()
	d.Janitor("reap", "containers").Exits(0)
	r := d.clean().Did(report.Reaped, own, "pid:"+first.PID())
	if f := r.Of(own); !f.Final || f.Session != session {
		d.T.Errorf("want it final, and with its session: %+v", f)
	}
	d.running(twin, mine)
	if second.Ended() || byHand.Ended() {
		d.T.Error("a twin's client has ended")
	}
	d.look().Judges(report.Live, "container:"+twin, "container:"+mine)
}

func aServerWithoutItsClient(d dock) {
	args, _ := json.Marshal(serverArgs)
	d.Write(d.Home+"/.claude.json", `{"mcpServers": {"tiny": {"command": "docker", "args": `+string(args)+`}}}`)
	abandon := func(n int, args []string) string {
		client := d.serve(args)
		name := d.newest(n)
		client.Signal(syscall.SIGKILL)
		client.Wait()
		return name
	}
	configured := abandon(1, serverArgs)
	gateway := abandon(2, slices.Concat(serverArgs[:3], []string{"-l", "docker-mcp=true", "-l", "docker-mcp-transport=stdio"}, serverArgs[3:9], []string{"3601"}))
	other := abandon(3, slices.Concat(serverArgs[:9], []string{"3602"}))
	d.docker(slices.Concat([]string{"run", "-d", "--name", "detached"}, serverArgs[1:])...)

	// Which of these two is the running client's, nothing says.
	d.serve(serverArgs)
	earlier := d.newest(5)
	later := abandon(6, serverArgs)

	r := d.clean().Did(report.Reaped, "container:"+configured, "container:"+gateway)
	d.because(r, report.Held, "container:"+earlier, "cannot be told")
	d.because(r, report.Held, "container:"+later, "cannot be told")
	d.running(other, "detached", earlier, later)
}

func aSessionHasItsStack(d dock) {
	dir, left := d.worktree("task"), d.worktree("left")
	agent := d.claude(dir, left)
	stack, other := d.service("task", "task", dir, "-v", dir+":/app"), d.service("left", "left", left)
	d.dead("another")
	mcp := d.serve(serverArgs, serverMarks(agent)...)
	server := d.newest(4)
	if f := d.look().Judges(report.Live, stack).Of(stack); f.Session != session {
		d.T.Errorf("want its session in %+v", f)
	}
	d.Git("worktree", "remove", "--force", "--force", left)
	d.because(d.look(), report.Live, other, "is running")

	d.With(append(serverMarks(agent), "CLAUDE_PID="+agent.PID())...).Janitor("reap", "session:self").Exits(0)
	d.running("another-web", server)
	d.Stays(dir)

	d.Janitor("undo").Exits(0)
	d.Janitor("keep", "--release", stack).Exits(0)
	d.Janitor("keep", "--release", other).Exits(0)
	agent.KillGroup()
	mcp.drop()
	d.Janitor("reap", "session:"+session[:8]).Exits(0)
	d.running("another-web")
	d.Gone(dir)
}

func callsAreFewAndNoneBeforeAReview(d dock) {
	if out := d.Janitor("doctor").Stdout; !regexp.MustCompile(`(?m)^ok +` + d.engine + ` +\d+\.\d+`).MatchString(out) {
		d.T.Errorf("want the engine's version in:\n%s", out)
	}
	s, calls := d.counted()
	d.service("one", "one", d.worktree("one"))
	s.Janitor("audit", "containers").Exits(0)
	few := len(calls())
	for _, name := range []string{"two", "three", "four"} {
		d.service(name, name, d.worktree(name), "-v", name+":/data")
	}
	s.Janitor("audit", "containers").Exits(0)
	if all := calls(); few == 0 || len(all) != 2*few {
		d.T.Errorf("one container takes %d calls, and with four there are %v", few, all)
	}

	// There is a dead diff, and a sweep of containers that has expired.
	d.dead("old")
	d.Janitor("reap", "containers").Exits(0)
	run := d.ShellRun("9-Ab12Cd", month)
	d.Git("update-ref", "refs/pull/7/head", d.Dangling("a change"))
	d.Git("remote", "add", "origin", d.Dir)
	s = s.With("JANITOR_TRASH_TTL=1ms")
	s.Feed(`{"hook_event_name":"SessionStart","session_id":"`+session+`","cwd":"`+d.Dir+`"}`, "janitor", "hook").Exits(0).Prints("janitor")
	s.Janitor("run", "begin", "--pr", "7")
	d.Gone(run.Diff)
	if all := calls(); len(all) != 2*few {
		d.T.Errorf("the hook or the sweep before a review has asked the engine: %v", all[2*few:])
	}
	s.Janitor("reap").Exits(0)
	d.exist("one", "two", "three", "four")
}

// aLookStartsNoEngine plays systemd in the test's own /run and /etc.
func aLookStartsNoEngine(d dock) {
	if d.engine != "docker" {
		d.T.Skip("Podman is asked without its service")
	}
	if dir, _ := filepath.EvalSymlinks("/var/run"); dir != "/run" {
		d.T.Skip("the default socket is not in the test's own /run")
	}
	listener, err := net.Listen("unix", "/run/docker.sock")
	d.Must(err)
	defer listener.Close()
	started := make(chan bool, 1)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			select {
			case started <- true:
			default:
			}
			_ = conn.Close()
		}
	}()
	d.Write("/etc/systemd/system/sockets.target.wants/docker.socket", "")
	d.Must(os.MkdirAll("/run/systemd/units", 0o755))
	d.Must(os.Remove("/run/docker.pid"))
	s, dir := d.With("DOCKER_HOST"), d.worktree("old")
	s.Report(0, "audit", "containers", "worktrees").Judges(report.Dead, dir)
	if len(started) > 0 {
		d.T.Error("a look has connected to the socket")
	}
	d.Write("/run/systemd/units/invocation:docker.service", "")
	s.Report(3, "audit", "worktrees").Judges(report.Unknown, dir)
}
