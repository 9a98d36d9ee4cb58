package thin

import (
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// checkout is a copy of a commit's files, away from its repository.
type checkout struct {
	*testenv.Repo
	git               *git.Repo
	commit, dir, list string
}

func newCheckout(t *testing.T, files ...string) checkout {
	r := testenv.New(t).Repo("app")
	r.Enter()
	for _, name := range files {
		r.Write(name, "the content of "+name+"\n")
	}
	r.Git("add", ".")
	r.Git("commit", "--quiet", "-m", "files")
	repo, err := git.Open(t.Context(), r.Dir)
	r.Must(err)
	c := checkout{r, repo, r.Git("rev-parse", "HEAD"), r.Root + "/copy", r.Root + "/list"}
	r.Git("checkout-index", "--all", "--prefix="+c.dir+"/")
	return c
}

func (c checkout) plan() *Plan {
	p, err := NewBlobs(c.git).Plan(c.T.Context(), c.dir, c.commit, c.list)
	c.Must(err)
	return p
}

func (c checkout) apply(p *Plan) int64 {
	freed, err := p.Apply(c.T.Context())
	c.Must(err)
	return freed
}

func (c checkout) fill() error { return Fill(c.T.Context(), c.git, c.dir, c.list, c.Tmp) }

func (c checkout) size() int64 {
	survey, err := dirtree.Measure(c.T.Context(), c.dir, dirtree.Options{})
	c.Must(err)
	return survey.Size
}

func (c checkout) loseBlob(name string) {
	oid := c.Git("rev-parse", "HEAD:"+name)
	c.Must(os.Remove(c.CommonDir + "/objects/" + oid[:2] + "/" + oid[2:]))
}

func TestOnlyBlobsGoAndAllComesBack(t *testing.T) {
	c := newCheckout(t, "same", "all/of/it", "mixed/same", "edited", "linked", "replaced", "lost")
	c.Write(c.dir+"/edited", "THE content of edited\n")
	c.Write(c.dir+"/mixed/untracked", "the content of same\n")
	c.Must(os.Link(c.dir+"/linked", c.Root+"/other-name"))
	c.Must(os.Remove(c.dir + "/replaced"))
	c.Must(os.Symlink(c.Path("replaced"), c.dir+"/replaced"))
	c.Must(os.Chmod(c.dir+"/same", 0o751))
	c.loseBlob("lost")
	before, size := c.Snapshot(c.dir), c.size()

	if freed := c.apply(c.plan()); freed == 0 || freed != size-c.size() {
		t.Errorf("it says %d bytes were freed, of %d with %d left", freed, size, c.size())
	}
	in := c.In(c.dir)
	in.Gone("same", "all", "mixed/same")
	in.Stays("edited", "linked", "replaced", "lost", "mixed/untracked")
	for range 2 { // An undo that was killed is repeated.
		c.Must(c.fill())
		c.SameTree(before, c.Snapshot(c.dir))
	}
}

func TestAFileThatChangesAfterItWasReadStays(t *testing.T) {
	c := newCheckout(t, "dir/late", "same")
	p := c.plan()
	c.Write(c.dir+"/dir/late", "written at the last moment")
	c.apply(p)
	c.Gone(c.dir + "/same")
	c.Must(c.fill())
	if got := c.Read(c.dir + "/dir/late"); got != "written at the last moment" {
		t.Errorf("it has %q", got)
	}
}

func TestFillSaysWhatIsMissing(t *testing.T) {
	c := newCheckout(t, "file")
	c.apply(c.plan())
	list := c.Read(c.list)
	c.Write(c.list, strings.Replace(list, `"file"`, `"fine"`, 1))
	if err := c.fill(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a changed list gave %v", err)
	}
	c.Write(c.list, list)
	c.loseBlob("file")
	if err := c.fill(); err == nil || !strings.Contains(err.Error(), "git fsck") {
		t.Errorf("a lost blob gave %v", err)
	}
	c.Gone(c.dir+"/file", c.dir+"/fine")
}
