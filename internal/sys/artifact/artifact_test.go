package artifact_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/artifact"
	"github.com/janitor/janitor/internal/testenv"
)

type fate int

const (
	again fate = iota
	stays
	key
)

// file is written so many seconds after the start of an install.
type file struct {
	name, text string
	at         int
	want       fate
}

const (
	hour     = 3600
	unit     = "app-0123456789abcdef"
	site     = "lib/python3.12/site-packages/"
	npmLock  = `{"packages":{"node_modules/a":{},"node_modules/@s/b":{},"node_modules/a/node_modules/c":{},"node_modules/extra":{"extraneous":true}}}`
	pnpmLock = "lockfileVersion: '9.0'\n\npackages:\n\n  a@1.0.0:\n    resolution: {}\n"
)

var layouts = map[string][]file{
	"untouched/node_modules": {
		{".package-lock.json", npmLock, 9, again},
		{"a/package.json", "", 0, again},
		{"a/test/server.key", "", 1, again},
		{"a/node_modules/c/package.json", "", 0, again},
		{"@s/b/package.json", "", 0, again},
	},
	"patched/node_modules": {
		{".package-lock.json", npmLock, 9, again},
		{"a/package.json", "", 0, stays},
		{"a/index.js", "", 10, stays},
		{"a/test/server.key", "", 1, stays},
		{"a/.env", "", 10, key},
		{"a/node_modules/c/package.json", "", 0, again},
	},
	"patched before a later install/node_modules": {
		{".package-lock.json", npmLock, hour, again},
		{"a/package.json", "", 0, stays},
		{"a/index.js", "", 61, stays},
		{"@s/b/package.json", "", hour, again},
	},
	"moved in/node_modules": {
		{".package-lock.json", npmLock, 9, again},
		{"a/package.json", "", 0, stays},
		{"a/notes", "", -hour, stays},
	},
	"unlisted/node_modules": {
		{".package-lock.json", npmLock, 9, again},
		{"mine/package.json", "", 0, stays},
		{"extra/package.json", "", 0, stays},
		{"a/no-manifest", "", 0, stays},
		{".bin/script", "#!/bin/sh\n", 0, stays},
		{".cache/x", "", 0, stays},
	},
	"damaged record/node_modules": {{".package-lock.json", npmLock[:40], 9, stays}, {"a/package.json", "", 0, stays}, {"a/test.key", "", 0, stays}},
	"yarn 4/node_modules": {
		{".yarn-state.yml", "\"a@npm:1.0.0\":\r\n  locations:\r\n    - \"node_modules/a\"\r\n", 9, again},
		{"a/package.json", "", 0, again},
		{".package-map.json", "", 9, again},
		{"b/package.json", "", 0, stays},
	},
	"pnpm/node_modules": {
		{".pnpm/lock.yaml", pnpmLock, 9, again},
		{".modules.yaml", "", 9, again},
		{".pnpm/a@1.0.0/node_modules/a/package.json", "", 0, again},
		{".pnpm/a@1.0.0/node_modules/a/shared.js", "", -hour, again},
		{".pnpm/b@1.0.0/node_modules/b/package.json", "", 0, stays},
		{".bin/a", "#!/bin/sh\nbasedir=x", 10, again},
		{".bin/mine", "#!/bin/sh\n", 0, stays},
	},
	"wheels/.venv": {
		{"pyvenv.cfg", "", 0, again},
		{".gitignore", "*", 0, stays},
		{"bin/activate", "export TOKEN=1", hour, stays},
		{"bin/activate.fish", "", 5, again},
		{"bin/a", "", 0, again},
		{site + "a-1.dist-info/RECORD", "a/a.py,sha256=x,1\n../../../bin/a,,\n../../../../outside,,\na/__pycache__/a.cpython-312.pyc,,\na-1.dist-info/RECORD,,\n", 9, again},
		{site + "a/a.py", "x", 0, again},
		{site + "a/__pycache__/a.cpython-312.pyc", "", hour, again},
		{site + "a/mine.py", "", 0, stays},
		{site + "b-1.dist-info/RECORD", "b.py,,\nb.key,,\nb-1.dist-info/RECORD,,\n", 9, stays},
		{site + "b.py", "", 10, stays},
		{site + "b.key", "", 0, stays},
		{site + "c-1.dist-info/RECORD", "c.py,sha256=x,1\n", 9, stays},
		{site + "c.py", "another", 0, stays},
	},
	"bytecode/__pycache__": {{"../a.py", "", 0, stays}, {"a.cpython-312.pyc", "", 0, again}, {"lost.cpython-312.pyc", "", 0, stays}, {"a.txt", "", 0, stays}},
	"cargo/target": {
		{"debug/.fingerprint/" + unit + "/bin-app", "", 9, again},
		{"debug/.fingerprint/later-fedcba9876543210/lib", "", hour, again},
		{"debug/deps/" + unit, "", 8, again},
		{"debug/build/" + unit + "/out/made.rs", "", 8, again},
		{"debug/build/" + unit + "/out/edited.rs", "", 10, stays},
		{"debug/app", "", 8, again},
		{"debug/app.d", "", hour + 1, again},
		{"debug/app.db", "", 0, stays},
		{"debug/notes", "", 0, stays},
		{"debug/.env", "", 0, key},
		{"deploy/app-keypair.json", "", 0, key},
	},
	"keys/dist": {
		{".env.production", "", 0, key},
		{"ID_RSA", "", 0, key},
		{"tls.pem", "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----", 0, key},
		{"roots.pem", "-----BEGIN CERTIFICATE-----", 0, stays},
		{".env.example", "", 0, stays},
		{"secrets.js", "", 0, stays},
	},
}

func lay(s *testenv.Sandbox, dir string, files []file) {
	start := time.Now().Add(-24 * time.Hour)
	for _, f := range files {
		at := start.Add(time.Duration(f.at) * time.Second)
		s.Must(os.Chtimes(s.Write(filepath.Join(dir, f.name), f.text), at, at))
	}
}

func TestFates(t *testing.T) {
	for dir, files := range layouts {
		t.Run(filepath.Dir(dir), func(t *testing.T) {
			s := testenv.New(t)
			lay(s, dir, files)
			inv := free(s, dir)
			for _, f := range files {
				got := again
				if slices.Contains(inv.Keys, f.name) {
					got = key
				} else if s.Exists(filepath.Join(dir, f.name)) {
					got = stays
				}
				if got != f.want {
					t.Errorf("%s has fate %d, want %d", f.name, got, f.want)
				}
			}
			if all := !slices.ContainsFunc(files, func(f file) bool { return f.want != again }); inv.AllHadAgain() != all || s.Exists(dir) == all {
				t.Errorf("all is had again: %v, want %v", inv.AllHadAgain(), all)
			}
		})
	}
}

func free(s *testenv.Sandbox, dir string) artifact.Inventory {
	inv, err := artifact.Take(s.T.Context(), s.Path(dir))
	s.Must(err)
	_, err = inv.Free(s.T.Context(), s.Dir, dir)
	s.Must(err)
	return inv
}

// A step that fails stands for a kill there.
func TestWhatSaysInstalledGoesFirst(t *testing.T) {
	const dir = "a/.venv"
	s := testenv.New(t)
	lay(s, dir, layouts["wheels/.venv"])
	inv, err := artifact.Take(t.Context(), s.Path(dir))
	s.Must(err)
	s.Must(os.Remove(s.Path(dir, "bin/a")))
	if _, err := inv.Free(t.Context(), s.Dir, dir); err == nil {
		t.Fatal("it went on")
	}
	s.Gone(s.Path(dir, "pyvenv.cfg"), s.Path(dir, site, "a-1.dist-info"))
	s.Stays(s.Path(dir, site, "a/a.py"))
}

func filesIn(s *testenv.Sandbox, dir string) (names []string) {
	_ = filepath.WalkDir(s.Path(dir), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, strings.TrimPrefix(path, s.Path(dir)+"/"))
		}
		return nil
	})
	return names
}
