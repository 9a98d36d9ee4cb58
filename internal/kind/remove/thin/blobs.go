package thin

import (
	"bufio"
	"context"
	"crypto/sha1" //nolint:gosec // Git names objects by it.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/sys/git"
)

// Blobs knows which blobs a repository has been seen to give out unharmed. It is safe for concurrent use.
type Blobs struct {
	repo  *git.Repo
	mu    sync.Mutex
	sound map[string]bool
}

// NewBlobs reads nothing yet.
func NewBlobs(repo *git.Repo) *Blobs { return &Blobs{repo: repo, sound: map[string]bool{}} }

// listing returns the blob of each plain file of a commit, and "" for each directory.
func (b *Blobs) listing(ctx context.Context, commit string) (map[string]string, error) {
	out, err := b.repo.Ask(ctx, nil, "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
	paths := map[string]string{}
	for record := range strings.SplitSeq(out, "\x00") {
		facts, path, _ := strings.Cut(record, "\t")
		if strings.HasPrefix(facts, "100") {
			paths[path] = facts[strings.LastIndexByte(facts, ' ')+1:]
		} else if strings.HasPrefix(facts, "040") {
			paths[path] = ""
		}
	}
	return paths, err
}

// prove returns those of the blobs that git gives out whole. That it lists one
// is not enough: a partial clone may lack it, and a disk may have damaged it.
func (b *Blobs) prove(ctx context.Context, oids []string) map[string]bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	unknown := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(oids))), func(oid string) bool { return b.sound[oid] })
	// Where git gives up, the rest stay unproved.
	_ = read(ctx, b.repo, unknown, func(s stream) error {
		for _, oid := range unknown {
			b.sound[oid] = s.next(oid, io.Discard) == nil
		}
		return nil
	})
	proved := make(map[string]bool, len(oids))
	for _, oid := range oids {
		proved[oid] = b.sound[oid]
	}
	return proved
}

// stream is the answers of git cat-file, which applies no filter.
type stream struct{ *bufio.Reader }

func read(ctx context.Context, repo *git.Repo, oids []string, use func(stream) error) error {
	if len(oids) == 0 {
		return use(stream{})
	}
	answers, sink := io.Pipe()
	cmd := repo.Offline(git.Within(ctx, git.Long), oids, "cat-file", "--batch", "--buffer")
	cmd.Stdout = sink
	var wg sync.WaitGroup
	wg.Go(func() {
		_, err := git.Run(cmd)
		sink.CloseWithError(err)
	})
	defer wg.Wait()
	defer answers.Close()
	return use(stream{bufio.NewReaderSize(answers, 64<<10)})
}

// next copies the next blob, which must be that of oid.
func (s stream) next(oid string, to io.Writer) error {
	header, err := s.ReadString('\n')
	if err != nil {
		return fmt.Errorf("git cannot give the blob %s: %w", oid, err)
	}
	var size int64
	if _, err := fmt.Sscanf(header, oid+" blob %d\n", &size); err != nil {
		return fmt.Errorf("git has lost the blob %s: run git fsck", oid)
	}
	same, err := matches(oid, size, io.TeeReader(io.LimitReader(s, size), to))
	if err == nil {
		_, err = s.Discard(len("\n"))
	}
	if err == nil && !same {
		return fmt.Errorf("git's blob %s is damaged: run git fsck", oid)
	}
	return err
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// matches reports whether content, of this size, is the blob oid.
func matches(oid string, size int64, content io.Reader) (bool, error) {
	sum := sha1.New() //nolint:gosec // Git names objects by it.
	if len(oid) == 2*sha256.Size {
		sum = sha256.New()
	}
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err := io.CopyBuffer(sum, struct{ io.Reader }{content}, buf[:]) // A file would bring a new buffer.
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == oid, err
}
