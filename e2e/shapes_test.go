package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

const uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"

func TestPresetsAreAuditedAndReapedOnlyWhenEnabled(t *testing.T) {
	r := newRepo(t)
	capture := func(age time.Duration) string {
		name := fmt.Sprintf("refs/codex/turn-diffs/captures/%d/%s/base", time.Now().Add(-age).UnixMilli(), uuid)
		r.Git("update-ref", name, r.Dangling(name)+"^{tree}")
		return name
	}
	stale, fresh := capture(2*week), capture(old)
	output := r.Write(fmt.Sprintf("%s/claude-%d/-home-me-app/tasks/b1x.output", r.Tmp, os.Geteuid()), "x")
	r.Age(2*week, output)
	before := r.Refs("refs")

	r.Report(0, "audit", "--all").Judges(report.Dead, stale, output).Judges(report.Live, fresh)
	r.Janitor("reap").Exits(0).Prints("Nothing to do")
	r.Report(0, "reap", "shapes").Did(report.Kept, stale, output)

	r.Config(`presets.reap = ["codex"]`)
	r.Report(0, "reap").Did(report.Reaped, stale).Did(report.Kept, output)
	r.Stays(output)
	if left := r.Refs("refs/codex"); len(left) != 1 || left[fresh] == "" {
		t.Errorf("left %v", left)
	}
	gc(r)
	r.Janitor("undo").Exits(0)
	r.Report(0, "reap").Judges(report.Held, stale)
	if after := r.Refs("refs"); !maps.Equal(before, after) {
		t.Errorf("refs were %v, and are %v", before, after)
	}
	fsck(r)
}

func TestRefWithoutATimeAgesFromWhenItWasFirstSeen(t *testing.T) {
	r := newRepo(t)
	r.Config(`presets.reap = ["cline"]`)
	const still, moved = "refs/cline/checkpoints/s_1/1", "refs/cline/checkpoints/s_1/2"
	r.Git("update-ref", still, "HEAD")
	r.Git("update-ref", moved, "HEAD")
	r.Report(0, "audit", "--all").Judges(report.Live, still, moved)
	file := r.CommonDir + "/janitor/first-seen.json"
	r.Write(file, regexp.MustCompile(`"unix":\d+`).ReplaceAllString(r.Read(file), fmt.Sprint(`"unix":`, time.Now().Add(-2*week).Unix())))
	r.Git("update-ref", moved, r.Dangling("moved"))
	r.Report(0, "reap").Did(report.Reaped, still)
	r.Report(0, "audit", "--all").Judges(report.Live, moved)

	r.Write(file, `{"version":2}`)
	r.Report(3, "reap").Judges(report.Unknown, moved)
}

func TestDeclaredFiles(t *testing.T) {
	r := newRepo(t)
	r.Config(`
[[shapes]]
file = "mytool-{hex:4}/run-{int}.log"
ttl = "1d"
keep_newest = 1

[[shapes]]
file = "cache-{int}"
ttl = "30d"
max_size = "2KB"

[[shapes]]
file = "cross-{word}.{alnum:6}"
ttl = "1s"
`)
	file := func(name string, size int, age time.Duration) string {
		path := r.Write(r.Tmp+"/"+name, strings.Repeat("x", size))
		r.Age(age, path)
		return path
	}
	newest, expired := file("mytool-00ff/run-1.log", 1, old), file("mytool-00ff/run-2.log", 1, 2*old)
	open, nearMiss := file("mytool-00ff/run-3.log", 1, 3*old), file("mytool-00ff/run-4.log.bak", 1, 3*old)
	outside := file("../outside/run-5.log", 1, 3*old)
	r.Must(os.Symlink(r.Root+"/outside", r.Tmp+"/mytool-aaaa"))
	underCap, overCap := file("cache-1", 1500, 2*time.Hour), file("cache-2", 1500, 3*time.Hour)
	live := r.ShellRun("1-Live00", young)
	holder := r.Start(r.Command("sh", "-c", `exec 3<"$0"; echo open; exec sleep 3600`, open))
	r.Eventually("the file is open", func() bool { return holder.Stdout.String() != "" })

	r.Janitor("reap").Exits(0)
	r.Gone(expired, overCap)
	r.Stays(newest, open, nearMiss, outside, underCap)
	r.Whole(live)
	r.Janitor("undo").Exits(0)
	r.Stays(expired, overCap)
	holder.KillGroup()
	r.Report(0, "reap").Did(report.Reaped, open)
	r.Stays(expired, overCap)
}
