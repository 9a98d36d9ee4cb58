package cursors

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/wait/cursorfile"
	"github.com/janitor/janitor/report"
)

// dirs returns the directories in which cursors are looked for, each once.
func dirs(c *config.Config) []string {
	temps := c.Temps()
	named := os.Getenv(cursorfile.DirVariable)
	if dir, err := filepath.Abs(named); named != "" && err == nil && !fsx.Among(dir, temps) {
		return append(temps, dir)
	}
	return temps
}

// listing is the names in a directory that start like a cursor's.
type listing struct {
	dir   string
	names []string
}

// survey gathers the evidence that lies outside a cursor's own file.
type survey struct {
	env     *kind.Env
	waiters map[string]cursorfile.Waiters // by directory
	// written is the latest write to a cursor of each pipeline that has a fresh one.
	written map[string]time.Time
	// obscure is the pipelines with a cursor that could not be looked at.
	obscure map[string]bool
	// err is why some directory's cursors or waiters are not known.
	err   error
	texts map[string]string
}

func newSurvey(env *kind.Env) (s *survey, listings []listing) {
	s = &survey{
		env: env, waiters: map[string]cursorfile.Waiters{},
		written: map[string]time.Time{}, obscure: map[string]bool{}, texts: map[string]string{},
	}
	all := dirs(env.Config)
	var errs []error
	for _, dir := range all {
		if names, err := env.Names(dir, cursorfile.Prefix); err != nil {
			errs = append(errs, fmt.Errorf("cannot list a directory of cursors: %w", err))
		} else if len(names) > 0 {
			listings = append(listings, listing{dir, names})
		}
	}
	if len(listings) > 0 && len(errs) == 0 {
		for _, dir := range all {
			waiters, err := cursorfile.ReadWaiters(dir)
			if s.waiters[dir] = waiters; err != nil && !fsx.Missing(err) {
				errs = append(errs, fmt.Errorf("cannot tell which cursors are in use: %w", err))
			}
		}
	}
	s.err = errors.Join(errs...)
	return s, listings
}

// note takes in what one file says of its pipeline. Another user's cursor counts:
// the agents of a pipeline need not share an account.
func (s *survey) note(name cursorfile.Name, file fsx.Info, unreadable bool) {
	switch at := file.ModTime(); {
	case name.Writer != 0:
	case unreadable:
		s.obscure[name.Pipeline] = true
	case file.IsRegular() && s.env.Now.Sub(at) < Section.In(s.env.Config).TTL.Duration && at.After(s.written[name.Pipeline]):
		s.written[name.Pipeline] = at
	}
}

func (s *survey) waitersOn(it *kind.Item, name cursorfile.Name) int {
	return s.waiters[filepath.Dir(it.Target)].On(name)
}

// shared returns the one copy of a text that many items may have.
func (s *survey) shared(text string) string {
	if first, ok := s.texts[text]; ok {
		return first
	}
	s.texts[text] = text
	return text
}

// judge gives an item its verdict, and reports whether it is a cursor of ours that stays.
func (s *survey) judge(it *kind.Item) (stays bool) {
	name, shaped := nameOf(it)
	if !shaped {
		it.Rule = ruleNearMiss
		it.Judged(report.Foreign, "its name is not "+cursorfile.Prefix+"<pipeline>-<role>-<hash>")
		return false
	}
	if it.Rule = ruleCursor; name.Writer != 0 {
		it.Rule = ruleLeftover
	}
	it.Owner.Other = name.Pipeline + "/" + name.Role
	var j judgement
	switch odd := it.File.Oddity(); {
	case it.Verdict == report.Unknown:
		return false
	case odd != "":
		j = judgeOddity(odd, name.Writer != 0)
	case name.Writer != 0:
		_, err := proc.Identify(name.Writer)
		j = judgeLeftover(it.File.ModTime(), err, s.env.Limit(it.Target, leftoverGrace), s.env.Now)
	default:
		e := evidence{
			written: it.File.ModTime(), pipelineWritten: s.written[name.Pipeline],
			waiters: s.waitersOn(it, name), incomplete: s.err != nil || s.obscure[name.Pipeline],
		}
		for _, waiters := range s.waiters {
			e.pipelineWaits = e.pipelineWaits || waiters.InPipeline(name)
		}
		j = judgeCursor(e, s.env.Limit(it.Target, Section.In(s.env.Config).TTL.Duration), s.env.Now)
		stays = j.verdict == report.Live
	}
	j.reason = s.shared(j.reason)
	j.apply(it)
	return stays
}
