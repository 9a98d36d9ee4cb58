package state

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// byLink leaves a version dead only if a later one is in use: an updater downloads before it switches.
func (j judge) byLink(it *kind.Item) {
	link := j.path(j.scratch.Link)
	program, err := filepath.EvalSymlinks(link)
	if err != nil && !fsx.Missing(err) {
		it.Judged(report.Unknown, fmt.Sprintf("cannot tell where %s leads: %v", link, err))
		return
	}
	below, inside := strings.CutPrefix(program, filepath.Dir(it.Path)+"/")
	linked, _, _ := strings.Cut(below, "/")
	switch {
	case inside && linked == filepath.Base(it.Path):
		it.Judged(report.Live, link+" leads to it")
	case !inside || !j.shape.fits(linked):
		j.hold(it, link+" leads to no version beside it, so any may be the one in use")
	case slices.Compare(numbers(j.shape.id(it.Target)), numbers(j.shape.id(linked))) >= 0:
		it.Judged(report.Live, "it is no older than "+linked+", the version in use")
	default:
		it.Reason = linked + " has replaced it; " + it.Reason
	}
}

func numbers(version string) (all []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // The shape has only digits here.
		all = append(all, n)
	}
	return all
}

// byInstaller keeps a download while an install is under way.
func (j judge) byInstaller(it *kind.Item) {
	owners, err := j.env.Owners()
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	}
	if answer := owners.Of(owner.Lock{Agent: j.agent, Path: j.path(j.scratch.Lock)}); answer.State != owner.Gone {
		it.Judgement = kind.JudgeOwner(answer)
	}
}

// path is where a link or a lock of the scratch lies.
func (j judge) path(name string) string {
	if below, inHome := strings.CutPrefix(name, "~/"); inHome {
		home, _ := fsx.Home()
		return filepath.Join("/", home, below)
	}
	return filepath.Join(j.base, name)
}
