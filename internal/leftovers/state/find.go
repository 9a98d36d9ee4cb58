package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// shape has an expression for each name in a path. Each is compiled when a directory first has names for it.
type shape []func() *regexp.Regexp

func newShape(text string) (s shape) {
	for part := range strings.SplitSeq(strings.ReplaceAll(text, "{uid}", strconv.Itoa(os.Geteuid())), "/") {
		s = append(s, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + part + `)$`) }))
	}
	return s
}

// id is the owner's id, or the version, in the last name of a path that fits.
func (s shape) id(path string) string {
	return s[len(s)-1]().FindStringSubmatch(filepath.Base(path))[1]
}

// fits reports whether a name fits the last expression.
func (s shape) fits(name string) bool { return s[len(s)-1]().MatchString(name) }

// find appends what fits below dir and is wanted. It descends only into real directories of ours.
func (s shape) find(env *kind.Env, items []kind.Item, dir string, wants func(string) bool) ([]kind.Item, error) {
	names, err := s.names(env, dir)
	if len(s) == 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return !wants(dir + "/" + name) })
		return env.AppendFiles(items, dir, names), err
	}
	for _, name := range names {
		info, subErr := fsx.Lstat(dir + "/" + name)
		if subErr == nil && info.IsDir() && info.Mine() {
			items, subErr = s[1:].find(env, items, dir+"/"+name, wants)
		}
		if !fsx.Missing(subErr) {
			err = errors.Join(err, subErr)
		}
	}
	return items, err
}

// names lists what fits the first expression.
func (s shape) names(env *kind.Env, dir string) ([]string, error) {
	prefix, _ := s[0]().LiteralPrefix()
	names, err := env.Names(dir, prefix)
	if err != nil && !errors.Is(err, unix.ENOTDIR) {
		return nil, fmt.Errorf("cannot look for scratch: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !s[0]().MatchString(name) }), nil
}

// distinct has each directory that exists once, whatever names it has.
func distinct(dirs []string) (found []string) {
	for _, dir := range dirs {
		if _, err := fsx.Stat(dir); !fsx.Missing(err) && !fsx.Among(dir, found) {
			found = append(found, filepath.Clean(dir))
		}
	}
	return found
}
