package thin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// list is what may be missing from a checkout. It is stored as a line of JSON, after a line with that one's SHA-256.
type list struct {
	Version int     `json:"version"`
	Top     *folder `json:"top"`
}

const (
	listVersion = 1
	// maxList is room for several million files.
	maxList = 1 << 30
)

type folder struct {
	Name store.Text `json:"name"`
	dirtree.Attrs
	Files   []file    `json:"files,omitempty"`
	Folders []*folder `json:"folders,omitempty"`

	// removable says that it can be made again as it is.
	removable bool
}

type file struct {
	Name store.Text `json:"name"`
	Blob string     `json:"blob"`
	dirtree.Attrs

	// hashed is the file as it was before it was read.
	hashed dirtree.Node
}

// blobs lists them in the order in which fill needs them.
func (f *folder) blobs(all []string) []string {
	for _, file := range f.Files {
		all = append(all, file.Blob)
	}
	for _, sub := range f.Folders {
		all = sub.blobs(all)
	}
	return all
}

func save(path string, top *folder) error {
	text, err := json.Marshal(list{listVersion, top})
	if err == nil && len(text) > maxList-100 {
		err = fsx.TooLarge(maxList, "bytes")
	}
	if err != nil {
		return err
	}
	return fsx.WriteFile(path, fmt.Appendf(nil, "%x\n%s", sha256.Sum256(text), text), 0o600)
}

func load(path string) (*folder, error) {
	data, err := fsx.ReadFile(path, maxList)
	if err != nil {
		return nil, err
	}
	var l list
	switch sum, text, _ := bytes.Cut(data, []byte("\n")); {
	case string(sum) != fmt.Sprintf("%x", sha256.Sum256(text)) || json.Unmarshal(text, &l) != nil:
		return nil, fmt.Errorf("%s is damaged", path)
	case l.Version != listVersion || l.Top == nil:
		return nil, fmt.Errorf("%s was %w", path, fsx.ErrNewer)
	}
	return l.Top, nil
}

// Missing returns the paths of the files that a list names.
func Missing(listPath string) ([]string, error) {
	top, err := load(listPath)
	if err != nil {
		return nil, err
	}
	return top.paths("", nil), nil
}

func (f *folder) paths(prefix string, all []string) []string {
	for _, file := range f.Files {
		all = append(all, prefix+string(file.Name))
	}
	for _, sub := range f.Folders {
		all = sub.paths(prefix+string(sub.Name)+"/", all)
	}
	return all
}
