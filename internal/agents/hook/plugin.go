package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/adler32"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// A plugin's first line has the checksum of the rest, which tells one that
// the user has edited from one that another version wrote.
const (
	pluginHeader  = "// Written by `janitor hook install`, which leaves it alone once it is edited. Checksum "
	pluginCommand = "const command = "
)

// headerOf passes over white space, which editors change by themselves.
func headerOf(body string) string {
	return fmt.Sprintf("%s%08x", pluginHeader, adler32.Checksum([]byte(strings.Join(strings.Fields(body), " "))))
}

// pluginBody returns what follows the header. ours says that there is one.
func pluginBody(file []byte) (body string, ours, edited bool) {
	text := strings.TrimSpace(string(fsx.CleanText(file)))
	header, body, _ := strings.Cut(text, "\n")
	return body, strings.Contains(text, pluginHeader), headerOf(body) != strings.TrimSpace(header)
}

// withPlugin returns the plugin that runs command, or with an empty command nothing.
func withPlugin(format agents.Hook, file []byte, command string) ([]byte, error) {
	want := pluginCommand + string(hujson.String(command)) + ";\n\n" + strings.TrimSpace(format.Plugin)
	switch body, ours, edited := pluginBody(file); {
	case len(file) > 0 && !ours && command != "":
		return nil, errors.New("janitor did not write this file, which would have to go")
	case len(file) > 0 && !ours:
		return file, nil
	case ours && edited && command == "":
		return nil, errors.New("it has been edited, so only you should delete it")
	case command == "":
		return nil, nil
	case ours && (edited || headerOf(body) == headerOf(want)):
		return file, nil
	}
	return []byte(headerOf(want) + "\n" + want + "\n"), nil
}

// pluginEntries returns the line that the plugin runs.
func pluginEntries(file []byte) ([]entry, error) {
	body, ours, _ := pluginBody(file)
	if !ours {
		return nil, ErrNotInstalled
	}
	var line string
	_, rest, _ := strings.Cut(body, pluginCommand)
	if json.NewDecoder(strings.NewReader(rest)).Decode(&line) != nil {
		return nil, errors.New("it has been edited, and its command cannot be read")
	}
	return []entry{{line: line}}, nil
}
