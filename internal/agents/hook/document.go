package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// MaxSettings bounds a settings file, before and after a change.
const MaxSettings = 16 << 20

const (
	maxValues = 50_000
	// maxIndent is the widest step of indentation that is kept: each line repeats it for each level.
	maxIndent = 8
	blanks    = " \t\n"
)

// document is a JSON file with its comments and its spacing, so that a change
// to one value leaves the rest as their owner wrote them.
type document struct {
	hujson.Value
	indent string
	crlf   bool
}

func parseDocument(file []byte, comments bool) (*document, error) {
	text := fsx.CleanText(file)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	if err := checkSyntax(text, comments); err != nil {
		return nil, err
	}
	value, err := hujson.Parse(text)
	return &document{value, indentOf(text), bytes.Contains(file, []byte("\r\n"))}, err
}

func checkSyntax(text []byte, comments bool) (err error) {
	if comments {
		// hujson recurses without a limit, and a quote in a comment would mislead CheckJSON.
		if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{"))+bytes.Count(text, []byte(",")) > maxValues {
			return fsx.TooLarge(maxValues, "values")
		}
		if text, err = hujson.Standardize(bytes.Clone(text)); err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
	}
	if err := fsx.CheckJSON(text, maxValues); err != nil {
		return err
	}
	err = json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	return err
}

// text refuses to make a file that could not be read again.
func (d *document) text(comments bool) ([]byte, error) {
	text := d.Pack()
	if err := checkSyntax(text, comments); err != nil {
		return nil, err
	}
	if d.crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if len(text) > MaxSettings {
		return nil, fsx.TooLarge(MaxSettings, "bytes")
	}
	return text, nil
}

func indentOf(text []byte) string {
	for line := range bytes.Lines(text) {
		if rest := bytes.TrimLeft(line, " \t"); len(rest) < len(line) && bytes.HasPrefix(rest, []byte(`"`)) {
			return string(line[:min(len(line)-len(rest), maxIndent)])
		}
	}
	return "  "
}

// field returns the last field of a name, the one that readers of JSON go by. It is nil unless v is an object that has one.
func field(v *hujson.Value, name string) *hujson.Value {
	if v == nil {
		return nil
	}
	if object, ok := v.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if m.Name.Value.(hujson.Literal).String() == name {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// elements is empty unless v is an array.
func elements(v *hujson.Value) []hujson.Value {
	if v != nil {
		if array, ok := v.Value.(*hujson.Array); ok {
			return array.Elements
		}
	}
	return nil
}

// absentOr reports whether v is missing, null, or of this kind.
func absentOr(kind hujson.Kind, v *hujson.Value) bool {
	return v == nil || v.Value.Kind() == 'n' || v.Value.Kind() == kind
}

// ensureField returns a field of an object at this depth, which it adds as null if need be.
func (d *document) ensureField(v *hujson.Value, depth int, name string) *hujson.Value {
	if have := field(v, name); have != nil {
		return have
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		object = new(hujson.Object)
		v.Value = object
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.newLine(&object.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	})
	return field(v, name)
}

// appendElement adds JSON to an array at this depth.
func (d *document) appendElement(v *hujson.Value, depth int, compact []byte) error {
	var text bytes.Buffer
	if err := json.Indent(&text, compact, strings.Repeat(d.indent, depth+1), d.indent); err != nil {
		return err
	}
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		array = new(hujson.Array)
		v.Value = array
	}
	element, err := hujson.Parse(bytes.TrimSpace(text.Bytes()))
	element.BeforeExtra = d.newLine(&array.AfterExtra, depth)
	array.Elements = append(array.Elements, element)
	return err
}

// newLine returns what goes before a new last entry. It takes the comments
// from before the closing bracket, as they are about the entry that was last.
func (d *document) newLine(closing *hujson.Extra, depth int) hujson.Extra {
	comments := string(bytes.TrimRight(*closing, blanks))
	*closing = hujson.Extra("\n" + strings.Repeat(d.indent, depth))
	return hujson.Extra(comments + string(*closing) + d.indent)
}

// dropEntries takes entries out of an array or an object, and reports whether
// that has emptied it. The comments before an entry stay, and are not nothing.
func dropEntries(v *hujson.Value, drop func(*hujson.Value) bool) (emptied bool) {
	if v == nil {
		return false
	}
	switch c := v.Value.(type) {
	case *hujson.Array:
		return dropFrom(&c.Elements, &c.AfterExtra, drop, func(e *hujson.Value) (_, _ *hujson.Value) { return e, e })
	case *hujson.Object:
		return dropFrom(&c.Members, &c.AfterExtra, drop, func(m *hujson.ObjectMember) (_, _ *hujson.Value) { return &m.Name, &m.Value })
	}
	return false
}

func dropFrom[E hujson.Value | hujson.ObjectMember](entries *[]E, closing *hujson.Extra, drop func(*hujson.Value) bool, ends func(*E) (first, value *hujson.Value)) bool {
	var (
		kept    []E
		orphans []byte
	)
	adopt := func(next *hujson.Extra) {
		if len(orphans) > 0 && !bytes.HasPrefix(*next, []byte("\n")) {
			orphans = append(orphans, '\n') // It may end a line comment.
		}
		*next, orphans = append(orphans, *next...), nil
	}
	for i := range *entries {
		first, value := ends(&(*entries)[i])
		adopt(&first.BeforeExtra)
		if drop(value) {
			orphans = bytes.Clone(bytes.TrimRight(first.BeforeExtra, blanks))
		} else {
			kept = append(kept, (*entries)[i])
		}
	}
	if len(kept) == len(*entries) {
		return false
	}
	adopt(closing)
	if *entries = kept; len(kept) > 0 {
		// To hujson, anything after the last value asks for a comma there.
		_, last := ends(&kept[len(kept)-1])
		*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
	} else if len(bytes.TrimSpace(*closing)) == 0 {
		*closing = nil
	}
	return len(kept) == 0 && *closing == nil
}
