package tomledit

import "strings"

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (d *Doc) lineStart(at int) int { return strings.LastIndexAny(d.text[:at], "\r\n") + 1 }

func (d *Doc) lineEnd(at int) int { return at + strings.IndexAny(d.text[at:]+"\n", "\r\n") }

// endOfText is the end of the last line before at that is not blank, or 0.
func (d *Doc) endOfText(at int) int {
	if at = len(strings.TrimRight(d.text[:at], " \t\r\n")); at == 0 {
		return 0
	}
	return d.lineEnd(at)
}

// eolAt is the length of the line end that starts here.
func (d *Doc) eolAt(at int) int {
	if strings.HasPrefix(d.text[at:], "\r\n") {
		return 2
	}
	return min(len(d.text)-at, 1)
}

// eolBefore is the length of the line end above the line that starts here.
func (d *Doc) eolBefore(at int) int {
	if strings.HasSuffix(d.text[:at], "\r\n") {
		return 2
	}
	return min(at, 1)
}

// addLine adds a line after the one that ends here, or with 0 a first one. The
// new line end goes before it, so that a file which lacks a last one still does.
func (d *Doc) addLine(at int, line string) {
	if at == 0 {
		d.text = line + d.eol + d.text
	} else {
		d.text = d.text[:at] + d.eol + line + d.text[at:]
	}
}

// cutLine is the reverse of addLine, and returns where the cut is. A comment beside the entry keeps the line.
func (d *Doc) cutLine(e entry) (at int, whole bool) {
	start, end := d.lineStart(e.start), d.lineEnd(e.end)
	switch whole = isBlank(d.text[e.end:end]); {
	case !whole:
		start, end = e.start, end-len(strings.TrimLeft(d.text[e.end:end], " \t"))
	case start == 0:
		end += d.eolAt(end)
	default:
		start -= d.eolBefore(start)
	}
	d.text = d.text[:start] + d.text[end:]
	return start, whole
}
