package artifact_test

import (
	"archive/zip"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// realHome is read before TestMain takes it away: rustup and pyenv keep their programs there.
var realHome = os.Getenv("HOME")

func TestMain(m *testing.M) { testenv.Library(m) }

func withTool(t *testing.T, name string) *testenv.Sandbox {
	t.Parallel()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("this test needs %s", name)
	}
	s := testenv.New(t).With("RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), realHome+"/.rustup"), "npm_config_update_notifier=false", "npm_config_audit=false")
	if err := s.Command(name, "--version").Run(); err != nil {
		t.Skipf("this test needs a working %s: %v", name, err)
	}
	return s
}

func freesAll(s *testenv.Sandbox, dir string) {
	s.T.Helper()
	if inv := free(s, dir); !inv.AllHadAgain() {
		s.T.Fatalf("of an untouched install, this is left: %q", filesIn(s, dir))
	}
}

func TestRealNodeInstallers(t *testing.T) {
	for _, tool := range []string{"npm", "pnpm", "yarn"} {
		t.Run(tool, func(t *testing.T) {
			s := withTool(t, tool)
			for tarball, name := range map[string]string{"pad": "@scope/pad", "trim": "trim"} {
				s.Write("package/package.json", `{"name":"`+name+`","version":"1.0.0","bin":{"`+tarball+`":"index.js"}}`)
				s.Write("package/index.js", "#!/usr/bin/env node\n// "+name)
				s.Write("package/test/server.key", "a fixture")
				s.Run("tar", "czf", tarball+".tgz", "package").Exits(0)
			}
			s.Write("app/package.json", `{"name":"app","version":"1.0.0","dependencies":{"@scope/pad":"file:../pad.tgz","trim":"file:../trim.tgz"}}`)
			install := func() { s.In("app").Run(tool, "install", "--offline").Exits(0) }
			install()
			freesAll(s, "app/node_modules")

			install()
			patched, err := filepath.EvalSymlinks(s.Path("app/node_modules/trim/index.js"))
			s.Must(err)
			s.Write(patched, "patched")
			if inv := free(s, "app/node_modules"); len(inv.Keys) > 0 || s.Read(patched) != "patched" {
				t.Errorf("got %+v", inv)
			}
			s.Stays(filepath.Dir(patched) + "/package.json")
			s.Gone("app/node_modules/@scope/pad")

			install() // It does not take the rest for a whole install.
			s.Stays("app/node_modules/@scope/pad/index.js", "app/node_modules/.bin/pad")
		})
	}
}

func wheel(s *testenv.Sandbox, name string) string {
	file, err := os.Create(s.Path(name + "-1.0-py3-none-any.whl"))
	s.Must(err)
	archive, info := zip.NewWriter(file), name+"-1.0.dist-info/"
	files := map[string]string{
		name + "/__init__.py":     "def main(): pass\n",
		info + "METADATA":         "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n",
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": "[console_scripts]\n" + name + " = " + name + ":main\n",
	}
	record := info + "RECORD,,\n"
	for path := range files {
		record += path + ",,\n"
	}
	files[info+"RECORD"] = record
	for path, text := range files {
		w, err := archive.Create(path)
		s.Must(err)
		_, err = w.Write([]byte(text))
		s.Must(err)
	}
	s.Must(cmp.Or(archive.Close(), file.Close()))
	return file.Name()
}

func TestRealPip(t *testing.T) {
	s := withTool(t, "python3")
	if err := s.Command("python3", "-m", "venv", "tools").Run(); err != nil {
		t.Skipf("this test needs Python's venv with pip: %v", err)
	}
	s.Run("python3", "-m", "venv", "--without-pip", ".venv").Exits(0)
	s.Run(s.Path("tools/bin/pip"), "--python", ".venv/bin/python", "install", "--no-index", "--disable-pip-version-check", wheel(s, "pad"), wheel(s, "trim")).Exits(0)
	freesAll(s, "tools")

	s.Run(s.Path(".venv/bin/pad")).Exits(0)
	patched, _ := filepath.Glob(s.Path(".venv/lib/*/site-packages/trim/__init__.py"))
	s.Write(patched[0], "def main(): exit\n")
	free(s, ".venv")
	s.Stays(patched[0])
	for _, name := range filesIn(s, ".venv") {
		if !strings.Contains(name, "trim") && name != "lib64" && name != ".gitignore" {
			t.Errorf("%s is left", name)
		}
	}
}

func TestRealCargo(t *testing.T) {
	s := withTool(t, "cargo")
	s.Write("Cargo.toml", "[package]\nname = 'my-app'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\npad = { path = 'pad' }\n")
	s.Write("pad/Cargo.toml", "[package]\nname = 'pad'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ncrate-type = ['lib', 'cdylib']\n")
	s.Write("pad/src/lib.rs", "")
	s.Write("src/lib.rs", "")
	for _, file := range []string{"src/main.rs", "build.rs", "examples/demo.rs"} {
		s.Write(file, "fn main() {}")
	}
	build := func() { s.Run("cargo", "build", "--offline", "--bins", "--examples", "--lib").Exits(0) }
	build()
	freesAll(s, "target")

	build()
	key, data := s.Write("target/deploy/app-keypair.json", "[1]"), s.Write("target/debug/my-app.db", "rows")
	if inv := free(s, "target"); len(inv.Keys) != 1 {
		t.Errorf("the keys are %q", inv.Keys)
	}
	s.Stays(key, data)
	s.Gone("target/debug/my-app", "target/debug/.fingerprint")
}
