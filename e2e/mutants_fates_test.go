package e2e

func init() {
	const (
		artifact, worktrees = "internal/sys/artifact/", "internal/leftovers/worktrees/"

		ofFates = "internal/sys/artifact TestFates"
		in      = "internal/leftovers/worktrees "
		ofKeys  = in + "TestKeysInBuildsAreWork"
		ofGit   = in + "TestWhatGitHidesIsWork"
		ofOff   = in + "TestBuildsThatAreSwitchedOff"
	)
	mutants = append(mutants, []mutant{
		{"9 fates: a package must be in the record", artifact + "node.go", `if !listed || slices`, `if slices`, ofFates},
		{"9 fates: an extraneous package is not", artifact + "node.go", `!pkg.Extraneous &&`, `(!pkg.Extraneous || true) &&`, ofFates},
		{"9 fates: no newer than the record", artifact + "node.go", ` && (!listed || e.unchangedSince(in.written))`, ``, ofFates},
		{"9 fates: no newer than the manifest", artifact + "node.go", `if !e.unchangedSince(own.Modified.Add(installTime)) {`, `if e == nil {`, ofFates},
		{"9 fates: no older than the manifest", artifact + "node.go", `return fromStore ||`, `return fromStore || e != nil ||`, ofFates},
		{"9 fates: a script of one's own in .bin", artifact + "node.go", `"#!/bin/sh\nbasedir="`, `""`, ofFates},
		{"9 fates: no newer than a wheel's RECORD", artifact + "python.go", `e.unchangedSince(list.Modified) &&`, ``, ofFates},
		{"9 fates: the size in a wheel's RECORD", artifact + "python.go", `(size == "" ||`, `(true ||`, ofFates},
		{"9 fates: an edited activate script", artifact + "python.go", `e.unchangedSince(config.Modified.Add(installTime))`, `e != nil`, ofFates},
		{"9 fates: bytecode needs its source", artifact + "python.go", `cache.parent.find(source) != nil`, `true`, ofFates},
		{"9 fates: no newer than cargo's fingerprint", artifact + "cargo.go", `if e.unchangedSince(built) {`, `if e != nil {`, ofFates},
		{"9 fates: data beside a program", artifact + "cargo.go", `".exe"}, ext)`, `".exe", ext}, ext)`, ofFates},
		{"9 fates: records go first", artifact + "artifact.go", `cmp.Compare(b.claim, a.claim)`, `cmp.Compare(a.claim, b.claim)`, "internal/sys/artifact TestWhatSaysInstalledGoesFirst"},
		{"9 fates: a key holds its worktree", worktrees + "unsaved.go", `w.holdKeys(sieve.keys(dir, s.inventory(ctx, w, dir)))`, ``, ofKeys},
		{"9 fates: a key holds its build", worktrees + "builds.go", `own.holdKeys(keys)`, ``, ofKeys},
		{"9 fates: a forced key never expires", worktrees + "builds.go", `len(keys[b.Below]) > 0`, `false`, ofKeys},
		{"9 fates: a key is no report", worktrees + "expendable.go", `!artifact.NamedLikeKey(path.Base(name))`, `true`, ofKeys},
		{"9 fates: only an ignored report", worktrees + "expendable.go", `ignored && v.reports`, `v.reports`, in + "TestReportsAndLogs"},
		{"9 fates: a repository is no report", worktrees + "expendable.go", `&& !bare &&`, `&& (!bare || true) &&`, in + "TestReportsAndLogs"},
		{"9 fates: the rest of a build is kept", worktrees + "builds.go", `case b.AllHadAgain():`, `case b.SomeHadAgain():`, in + "TestHandMadeFiles"},
		{"9 fates: a build waits for its worktree", worktrees + "builds_trash.go", `case !fsx.Exists(string(it.Data.(*trashedBuild).Root)):`, `case false:`, in + "TestABuildWaits"},
		{"9 fates: an unchecked remnant is kept", worktrees + "builds_remove.go", `if strings.HasSuffix(name, spentSuffix) {`, `if name != "" {`, in + "TestAKillLeavesNoHalf"},
		{"9 fates: builds that are off stay whole", worktrees + "builds.go", `d.builds = nil`, ``, ofOff},
		{"9 fates: and are not called final", "internal/plan/final.go", `return n.Item.Final() && (!n.Part ||`, `return n.Item.Final() && (true ||`, ofOff},
		{"9 fates: what a filter hides", worktrees + "filtered.go", `err == nil && bytes.Equal(plain(have), plain(back))`, `err == nil || bytes.Equal(plain(have), plain(back))`, ofGit},
		{"9 fates: a filter of the user's own", worktrees + "filtered.go", `strings.Contains(settings, "filter.")`, `settings == ""`, in + "TestAFilterOfTheUsersOwn"},
		{"9 fates: LFS needs its object", worktrees + "filtered.go", `(!atHand || size != info.Size)`, `(atHand && size != info.Size)`, ofGit},
		{"9 fates: what ignorecase hides", worktrees + "contents.go", ` "-c", "core.ignorecase=false",`, ``, ofGit},
		{"9 fates: what lies too deep", worktrees + "unsaved.go", `if deep > 0 {`, `if deep < 0 {`, ofGit},
	}...)
}
