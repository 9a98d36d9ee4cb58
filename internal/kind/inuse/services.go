package inuse

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"

	"github.com/janitor/janitor/internal/sys/fsx"
)

const maxServiceSize = 1 << 20

// addServices reads the user's systemd units and launch agents from their
// files. One that is not running now may be started at any time.
func (l *Look) addServices() error {
	home, err := fsx.Home()
	if err != nil {
		return nil // No home, no services.
	}
	config, _ := fsx.ConfigHome()
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), home+"/.local/share")
	for _, dir := range []string{config + "/systemd/user", config + "/containers/systemd", data + "/systemd/user", home + "/Library/LaunchAgents"} {
		err := filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				err = l.addService(path, home)
			}
			// The service manager runs as this user, and cannot read it either.
			if fsx.Missing(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
				return nil
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot tell what the user's services use: %w", err)
		}
	}
	return nil
}

func (l *Look) addService(path, home string) error {
	var parse func([]byte) (words []string, dir string)
	switch filepath.Ext(path) {
	case ".service", ".socket", ".path", ".timer", ".mount", ".conf", ".container", ".kube", ".build":
		parse = unitWords
	case ".plist":
		parse = plistWords
	default:
		return nil
	}
	if info, err := fsx.Stat(path); err != nil || !info.IsRegular() {
		return err // A masked unit leads to /dev/null.
	}
	content, err := fsx.ReadFile(path, maxServiceSize)
	if err != nil {
		return err
	}
	words, dir := parse(content)
	config, _ := fsx.ConfigHome()
	expand := strings.NewReplacer("%%", "%", "%h", home, "%E", config, "%T", os.TempDir(), "%t", os.Getenv("XDG_RUNTIME_DIR"),
		"${HOME}", home, "$HOME", home, "~/", home+"/", `\ `, " ", `\x20`, " ", `\s`, " ")
	for i, word := range words {
		words[i] = expand.Replace(word)
	}
	if dir = expand.Replace(dir); !filepath.IsAbs(dir) {
		dir = home
	}
	// The file itself may be a link into a tree.
	add(l.byPath, &User{Name: path, How: Names}, l.resolver.both(append(absolute(dir, pathsIn(words)), path)))
	return nil
}

// unitWords returns the values in a systemd unit, and its working directory.
func unitWords(content []byte) (words []string, dir string) {
	for line := range strings.Lines(string(fsx.CleanText(content))) {
		line = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), `\`))
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		value = strings.TrimLeft(value, " \t-@+!:") // These say how to take a path or a command.
		switch strings.TrimSpace(key) {
		case "Description":
			continue
		case "WorkingDirectory":
			dir = value
		}
		words = append(words, key, value) // A continued line has no key.
	}
	return words, dir
}

// plistWords returns the strings in a launch agent, and its working directory.
func plistWords(content []byte) (words []string, dir string) {
	if bytes.HasPrefix(content, []byte("bplist00")) {
		return binaryPlistWords(content)
	}
	decoder := xml.NewDecoder(bytes.NewReader(fsx.CleanText(content)))
	decoder.Strict = false
	for {
		token, err := decoder.Token()
		if err != nil {
			return words, dir // launchd loads nothing that is damaged.
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			if len(words) > 0 && words[len(words)-1] == "WorkingDirectory" {
				dir = string(text)
			}
			words = append(words, string(text))
		}
	}
}

// binaryPlistWords finds the strings through the table of objects that the trailer points to.
func binaryPlistWords(content []byte) (words []string, dir string) {
	const trailerSize, ascii, utf16, dictionary, long = 32, 0x5, 0x6, 0xd, 0xf
	if len(content) < trailerSize {
		return nil, ""
	}
	part := func(at, size uint64) []byte {
		rest := content[min(at, uint64(len(content))):]
		return rest[:min(size, maxPath, uint64(len(rest)))]
	}
	number := func(at, size uint64) (n uint64) {
		for _, b := range part(at, min(size, 8)) {
			n = n<<8 | uint64(b)
		}
		return n
	}
	trailer := content[len(content)-trailerSize:]
	width, count, table := uint64(trailer[6]), binary.BigEndian.Uint64(trailer[8:]), binary.BigEndian.Uint64(trailer[24:])
	refSize, top := uint64(trailer[7]), binary.BigEndian.Uint64(trailer[16:])
	texts, pairs := map[uint64]string{}, map[uint64]uint64{}
	for i := range min(count, maxPath) {
		at := number(table+i*width, width)
		marker := number(at, 1)
		length, start := marker&long, at+1
		if length == long {
			size := uint64(1) << (number(start, 1) & 3)
			length, start = number(start+1, size), start+1+size
		}
		switch form := marker >> 4; {
		case form == ascii:
			texts[i] = string(part(start, length))
			words = append(words, texts[i])
		case form == utf16:
			text, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(part(start, 2*length))
			texts[i] = string(text)
			words = append(words, texts[i])
		case form == dictionary && i == top: // The numbers of its keys, and then those of its values.
			for n := range min(length, maxPath) {
				pairs[number(start+n*refSize, refSize)] = number(start+(length+n)*refSize, refSize)
			}
		}
	}
	for key, value := range pairs {
		if texts[key] == "WorkingDirectory" {
			dir = texts[value]
		}
	}
	return words, dir
}
