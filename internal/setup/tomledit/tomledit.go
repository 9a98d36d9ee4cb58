// Package tomledit adds keys to a TOML file and takes them out again. Every
// other byte stays as it is. It imports nothing else from this module.
package tomledit

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Doc is a file that is being edited.
type Doc struct {
	bom      string
	encoding encoding.Encoding
	text     string
	// eol is the file's first line end.
	eol     string
	entries []entry
}

// entry is a table's heading, or a key with its value.
type entry struct {
	// path is the whole key, of which the first implied parts come from a heading or an inline table.
	path    []string
	implied int
	// start and end bound its text, and value is where the value starts.
	start, value, end int
	heading, inline   bool
}

// Parse reads a file's content.
func Parse(file []byte) (*Doc, error) {
	d := &Doc{encoding: encoding.Nop, eol: "\n"}
	for bom, enc := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": encoding.Nop,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if bytes.HasPrefix(file, []byte(bom)) {
			d.bom, d.encoding = bom, enc
		}
	}
	text, err := d.encoding.NewDecoder().Bytes(file[len(d.bom):])
	if d.text = string(text); err != nil || !bytes.Equal(d.Bytes(), file) {
		return nil, errors.New("it is not valid UTF-16: save it as UTF-8")
	}
	if i := strings.IndexAny(d.text, "\r\n"); i >= 0 {
		d.eol = d.text[i : i+d.eolAt(i)]
	}
	return d, d.index()
}

// Bytes is the file's content.
func (d *Doc) Bytes() []byte {
	text, _ := d.encoding.NewEncoder().String(d.text) // What was decoded can be encoded.
	return []byte(d.bom + text)
}

func (d *Doc) index() error {
	// The parser does not take a lone CR for a line end. This keeps every offset.
	var parser unstable.Parser
	parser.Reset([]byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(d.text)))
	d.entries = nil
	var table []string
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			d.indexPair(node, table, false)
		} else {
			path, first, last := keyOf(node)
			d.entries = append(d.entries, entry{path: path, heading: true,
				start: strings.LastIndex(d.text[:first], "["), end: last + strings.Index(d.text[last:], "]") + 1})
			table = path
		}
	}
	return parser.Error()
}

func (d *Doc) indexPair(node *unstable.Node, table []string, inline bool) {
	key, first, last := keyOf(node)
	e := entry{path: slices.Concat(table, key), implied: len(table), inline: inline, start: first, end: int(node.Raw.Offset + node.Raw.Length)}
	e.value = e.end - len(strings.TrimLeft(d.text[last:e.end], " \t="))
	d.entries = append(d.entries, e)
	if node.Value().Kind == unstable.InlineTable {
		for each := node.Value().Children(); each.Next(); {
			d.indexPair(each.Node(), e.path, true)
		}
	}
}

func keyOf(node *unstable.Node) (parts []string, start, end int) {
	for each := node.Key(); each.Next(); {
		raw := each.Node().Raw
		if parts == nil {
			start = int(raw.Offset)
		}
		parts, end = append(parts, string(each.Node().Data)), int(raw.Offset+raw.Length)
	}
	return parts, start, end
}

func (d *Doc) last(matches func(entry) bool) (entry, bool) {
	for _, e := range slices.Backward(d.entries) {
		if matches(e) {
			return e, true
		}
	}
	return entry{}, false
}

func (d *Doc) find(key string) (entry, bool) {
	path := strings.Split(key, ".")
	return d.last(func(e entry) bool { return slices.Equal(e.path, path) })
}

// Value returns the value of a dotted key as it is written, or "" if it is not set.
func (d *Doc) Value(key string) string {
	if e, ok := d.find(key); ok && !e.heading {
		return d.text[e.value:e.end]
	}
	return ""
}

// Add sets a key that is not set yet, as NAME or TABLE.NAME, in the style that the
// file has for that table. It reports whether it had to write the table's heading.
func (d *Doc) Add(key, value string) (heading bool, _ error) {
	table, name, nested := strings.Cut(key, ".")
	if !nested {
		d.addLine(d.endOfTop(), key+" = "+value)
		return false, d.index()
	}
	pair := name + " = " + value
	own, hasOwn := d.find(table)
	dotted, hasDotted := d.last(func(e entry) bool { return !e.heading && e.implied == 0 && e.path[0] == table })
	switch {
	case hasOwn && own.heading:
		d.addLine(d.lineEnd(own.end), pair)
	case hasOwn:
		d.addInline(own, pair)
	case hasDotted:
		d.addLine(d.lineEnd(dotted.end), table+"."+pair)
	default:
		at, lines := d.endOfText(len(d.text)), "["+table+"]"+d.eol+pair
		if heading = true; at > 0 {
			lines = d.eol + lines
		}
		d.addLine(at, lines)
	}
	return heading, d.index()
}

func (d *Doc) addInline(table entry, pair string) {
	at := table.value + len("{")
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.start > table.value && e.start < table.end }); i >= 0 {
		at, pair = d.entries[i].start, pair+", "
	}
	d.text = d.text[:at] + pair + d.text[at:]
}

// endOfTop is where a key of no table can go, without parting a heading from the comment above it.
func (d *Doc) endOfTop() int {
	if e, ok := d.last(func(e entry) bool { return !e.heading && e.implied == 0 }); ok {
		return d.lineEnd(e.end)
	} else if len(d.entries) == 0 {
		return d.endOfText(len(d.text))
	}
	at := d.lineStart(d.entries[0].start)
	for at > 0 {
		above := d.lineStart(at - d.eolBefore(at))
		if isBlank(d.text[above:at]) {
			break
		}
		at = above
	}
	return d.endOfText(at)
}

// Remove takes a key out, if it is there, and with heading also the heading of
// a table that this leaves empty. It undoes [Doc.Add] byte for byte.
func (d *Doc) Remove(key string, heading bool) error {
	switch e, ok := d.find(key); {
	case ok && e.inline:
		d.cutInline(e)
	case ok:
		d.cutLine(e)
	}
	if err := d.index(); err != nil || !heading {
		return err
	}
	table, _, _ := strings.Cut(key, ".")
	_, inUse := d.last(func(e entry) bool { return e.implied == 1 && e.path[0] == table })
	if e, ok := d.find(table); ok && e.heading && !inUse {
		if at, whole := d.cutLine(e); whole && d.lineStart(at) == at {
			d.text = d.text[:at-d.eolBefore(at)] + d.text[at:] // The blank line above it.
		}
	}
	return d.index()
}

func (d *Doc) cutInline(e entry) {
	after, comma := strings.CutPrefix(strings.TrimLeft(d.text[e.end:], " \t\r\n"), ",")
	if comma {
		d.text = d.text[:e.start] + strings.TrimPrefix(after, " ")
		return
	}
	before := d.text[:e.start]
	if rest, ok := strings.CutSuffix(strings.TrimRight(before, " \t"), ","); ok {
		before = rest
	}
	d.text = before + d.text[e.end:]
}
