package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/markers"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

// seeds returns a few fixed seeds, or as many as the variable asks for; see `make soak`.
func seeds(t *testing.T, variable string, few int) []uint64 {
	n := few
	if text := os.Getenv(variable); text != "" {
		var err error
		if n, err = strconv.Atoi(text); err != nil {
			t.Fatalf("%s: %v", variable, err)
		}
	}
	all := make([]uint64, n)
	for i := range all {
		all[i] = uint64(i + 1)
	}
	return all
}

// modelRun is what must be true of one run.
type modelRun struct {
	testenv.Run
	diff    string
	present bool
	// owner is nil for a run that lives by heartbeats, and idle is the time since the last.
	owner *testenv.Process
	idle  time.Duration
	kept  bool
}

func (r *modelRun) verdict() report.Verdict {
	switch {
	case r.owner != nil && !r.owner.Ended(), r.owner == nil && r.idle < 24*time.Hour:
		return report.Live
	case r.kept:
		return report.Held
	}
	return report.Dead
}

type modelSweep struct {
	runs []*modelRun
	age  time.Duration
}

// model mirrors a repository, and predicts what each step must do to it.
type model struct {
	project
	random *rand.Rand
	repo   *markers.Repo
	runs   []*modelRun
	trash  []modelSweep
	// plan was made some steps ago, when planned were dead.
	plan    *reaper.Plan
	planned []*modelRun
}

func (m *model) where(fits func(*modelRun) bool) []*modelRun {
	return slices.DeleteFunc(slices.Clone(m.runs), func(r *modelRun) bool { return !r.present || !fits(r) })
}

func (m *model) withOne(of []*modelRun, do func(*modelRun)) {
	if len(of) > 0 {
		do(of[m.random.IntN(len(of))])
	}
}

func (m *model) dead() []*modelRun {
	return m.where(func(r *modelRun) bool { return r.verdict() == report.Dead })
}

func (m *model) reaped(runs []*modelRun) {
	for _, r := range runs {
		r.present = false
	}
	if len(runs) > 0 {
		m.trash = append(m.trash, modelSweep{runs: runs})
	}
}

// upkeep is what every sweep does besides reaping.
func (m *model) upkeep() {
	m.trash = slices.DeleteFunc(m.trash, func(s modelSweep) bool { return s.age >= week })
}

func (m *model) add(run testenv.Run, owner *testenv.Process) {
	m.runs = append(m.runs, &modelRun{Run: run, diff: m.Read(run.Diff), present: true, owner: owner})
}

func (m *model) begin() {
	// Each run gets a commit that only its own ref keeps alive.
	m.open("refs/pull/7/head", "trunk", fmt.Sprint("file", len(m.runs)))
	opts := markers.BeginOptions{PR: 7}
	var owner *testenv.Process
	if m.random.IntN(2) == 0 {
		owner = m.Sleeper()
		opts.OwnerPID = owner.Cmd.Process.Pid
	}
	m.upkeep()
	m.reaped(m.dead())
	run, err := m.repo.Begin(m.T.Context(), opts)
	m.Must(err)
	m.add(testenv.Run{
		Key: run.Key, Marker: run.Marker, HeadRef: run.HeadRef, BaseRef: run.BaseRef, Diff: run.Diff, HeadSHA: run.HeadSHA, BaseSHA: run.BaseSHA,
	}, owner)
}

func (m *model) shellBegin() { m.add(m.ShellRun(fmt.Sprint(len(m.runs), "-Shell0"), 0), nil) }

func (m *model) touch() { m.withOne(m.runs, m.beat) }

func (m *model) beat(r *modelRun) {
	if err := m.repo.Touch(m.T.Context(), r.Key); r.present == (err != nil) || !r.present && !errors.Is(err, markers.ErrGone) {
		m.T.Fatalf("touch of %+v: %v", r, err)
	}
	r.idle = 0
}

func (m *model) end() {
	m.withOne(m.runs, func(r *modelRun) {
		m.Must(m.repo.End(m.T.Context(), r.Key))
		r.present = r.present && r.kept
	})
}

func (m *model) kill() {
	m.withOne(m.where(func(r *modelRun) bool { return r.owner != nil }), func(r *modelRun) { r.owner.KillGroup() })
}

func (m *model) keep() { m.withOne(m.where(func(*modelRun) bool { return true }), m.toggleKeep) }

func (m *model) toggleKeep(r *modelRun) {
	r.kept = !r.kept
	m.Janitor("keep", r.Key, "--release="+strconv.FormatBool(!r.kept)).Exits(0)
}

func (m *model) makePlan() {
	var err error
	m.plan, err = reaper.NewPlan(m.T.Context(), reaper.Options{})
	m.Must(err)
	m.planned = m.dead()
}

// reap applies the waiting plan, which may only shrink, or else a new one.
func (m *model) reap() {
	if m.plan == nil {
		m.makePlan()
	}
	result, err := m.plan.Apply(m.T.Context(), reaper.ApplyOptions{})
	if err != nil || result.Incomplete() {
		m.T.Fatalf("%v %+v", err, result)
	}
	m.upkeep()
	m.reaped(slices.DeleteFunc(m.dead(), func(r *modelRun) bool { return !slices.Contains(m.planned, r) }))
	if result.Sweep != 0 && !slices.ContainsFunc(m.planned, func(r *modelRun) bool { return !r.present }) {
		m.T.Fatalf("sweep %d reaped something unforeseen: %+v", result.Sweep, result)
	}
	m.plan = nil
}

// overtake has a dead run kept, or given a heartbeat, between a plan and its sweep.
func (m *model) overtake() {
	m.makePlan()
	m.withOne(m.planned, []func(*modelRun){m.toggleKeep, m.beat}[m.random.IntN(2)])
	m.reap()
}

func (m *model) undo() {
	_, err := reaper.Undo(m.T.Context(), reaper.Options{}, 0)
	if len(m.trash) == 0 {
		if fault.Status(err) != fault.StatusNegative {
			m.T.Fatalf("undo with an empty trash: %v", err)
		}
		return
	}
	m.Must(err)
	for _, r := range m.trash[len(m.trash)-1].runs {
		r.present, r.owner, r.idle = true, nil, 0
	}
	m.trash = m.trash[:len(m.trash)-1]
}

// reapOne names one run, by its key or its marker, and half of the time insists.
func (m *model) reapOne() {
	m.withOne(m.where(func(*modelRun) bool { return true }), func(r *modelRun) {
		force := m.random.IntN(2) == 0
		plan, err := reaper.NewPlan(m.T.Context(), reaper.Options{Force: force}, []string{r.Key, r.Marker}[m.random.IntN(2)])
		m.Must(err)
		_, err = plan.Apply(m.T.Context(), reaper.ApplyOptions{})
		m.Must(err)
		m.upkeep()
		if r.verdict() == report.Dead || force && r.owner == nil && !r.kept && r.idle >= 0 {
			m.reaped([]*modelRun{r})
		}
		if left := plan.Left(); r.present != (len(left) > 0) {
			m.T.Fatalf("%+v is left of %+v", left, r)
		}
	})
}

// undoOne brings back one run of any sweep: first one ref, and after a gc the rest.
func (m *model) undoOne() {
	if len(m.trash) == 0 {
		return
	}
	i := m.random.IntN(len(m.trash))
	m.withOne(m.trash[i].runs, func(r *modelRun) {
		_, err := reaper.UndoTargets(m.T.Context(), reaper.Options{}, 0, r.BaseRef)
		m.Must(err)
		m.Stays(r.Marker)
		m.Gone(r.Diff)
		gc(m.Repo)
		_, err = reaper.UndoTargets(m.T.Context(), reaper.Options{}, 0, r.Key)
		m.Must(err)
		r.present, r.owner, r.idle = true, nil, 0
		m.trash[i].runs = slices.DeleteFunc(m.trash[i].runs, func(other *modelRun) bool { return other == r })
	})
	m.trash = slices.DeleteFunc(m.trash, func(s modelSweep) bool { return len(s.runs) == 0 })
}

// jump moves the clock, by moving every stored time the other way.
func (m *model) jump() {
	// No sum of these comes near a limit, so the test's own duration decides nothing.
	by := []time.Duration{-25 * time.Hour, 5 * time.Hour, 25 * time.Hour, 30 * time.Hour, 100 * time.Hour}[m.random.IntN(5)]
	for _, r := range m.where(func(*modelRun) bool { return true }) {
		r.idle += by
		m.Age(r.idle, r.Marker, r.Diff)
	}
	for i := range m.trash {
		m.trash[i].age += by
	}
	backdate(m.Sandbox, by, m.CommonDir+"/janitor")
	m.plan = nil // It would hold times from before the jump.
}

func (m *model) check() {
	m.T.Helper()
	wantRefs, wantVerdicts := map[string]string{}, map[string]report.Verdict{}
	for _, r := range m.runs {
		if !r.present {
			m.Gone(r.Marker, r.Diff)
			continue
		}
		wantRefs[r.HeadRef], wantRefs[r.BaseRef] = r.HeadSHA, r.BaseSHA
		for _, target := range r.Targets() {
			wantVerdicts[target] = r.verdict()
		}
		if m.Stays(r.Marker); m.Read(r.Diff) != r.diff {
			m.T.Errorf("the diff of %s has changed", r.Key)
		}
	}
	if got := m.Refs("refs/cr"); !maps.Equal(got, wantRefs) {
		m.T.Errorf("refs are %v, want %v", got, wantRefs)
	}
	before, verdicts := tree(m.Sandbox, m.Tmp, m.CommonDir+"/cr-runs"), map[string]report.Verdict{}
	for _, f := range m.Report(0, "audit", "--all", "markers", "refs", "diffs").Findings {
		verdicts[f.Target] = f.Verdict
	}
	if !maps.Equal(verdicts, wantVerdicts) {
		m.T.Errorf("verdicts are %v, want %v", verdicts, wantVerdicts)
	}
	if tree(m.Sandbox, m.Tmp, m.CommonDir+"/cr-runs") != before {
		m.T.Error("the audit changed something")
	}
}

func TestModel(t *testing.T) {
	for _, seed := range seeds(t, "SOAK_MODELS", 4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{project: projectIn(testenv.New(t)), random: rand.New(rand.NewPCG(seed, 0))}
			m.Enter()
			var err error
			m.repo, err = markers.Open(t.Context(), markers.Options{})
			m.Must(err)
			steps := map[string]func(){
				"begin": m.begin, "shell begin": m.shellBegin, "touch": m.touch, "end": m.end, "kill": m.kill, "keep": m.keep,
				"plan": m.makePlan, "reap": m.reap, "overtake": m.overtake, "undo": m.undo, "jump": m.jump, "jump again": m.jump,
				"reap one": m.reapOne, "undo one": m.undoOne,
				"gc": func() { gc(m.Repo) }, "pack-refs": func() { m.Git("pack-refs", "--all") },
			}
			names, trail := slices.Sorted(maps.Keys(steps)), []string{"begin", "shell begin", "begin"}
			for range 60 {
				trail = append(trail, names[m.random.IntN(len(names))])
			}
			trail = append(trail, "gc", "undo", "undo", "undo", "reap")
			for i, name := range trail {
				steps[name]()
				if m.check(); t.Failed() {
					t.Fatalf("after %q", trail[:i+1])
				}
			}
			fsck(m.Repo)
		})
	}
}
