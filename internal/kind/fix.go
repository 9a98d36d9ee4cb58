package kind

import "github.com/janitor/janitor/internal/base/human"

// Fix is what a person can do about an item. A command is never part of its text,
// so that a report can quote it, and aim it at the item's repository.
type Fix struct {
	Text    string
	Command []string
	// Else is another way out.
	Else *Fix
}

// Advice returns a fix. Either the text or the command may be left out.
func Advice(text string, command ...string) *Fix { return &Fix{Text: text, Command: command} }

// ByForce is the advice to insist on an item.
func ByForce(text, target string) *Fix { return Advice(text, "janitor", "reap", "--force", target) }

// Or returns the fix with one more way out.
func (f *Fix) Or(other *Fix) *Fix {
	if f == nil {
		return other
	}
	return &Fix{f.Text, f.Command, f.Else.Or(other)}
}

// Format puts the fix into words. line turns a command into one for a shell.
func (f *Fix) Format(line func(command []string) string) string {
	text := f.Text
	switch {
	case len(f.Command) == 0:
	case text == "":
		text = line(f.Command)
	default:
		text += ": " + line(f.Command)
	}
	if f.Else != nil {
		text += "; or " + f.Else.Format(line)
	}
	return text
}

func (f *Fix) String() string { return f.Format(human.CommandLine) }
