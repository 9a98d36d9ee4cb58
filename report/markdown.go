package report

import (
	"bufio"
	"errors"
)

func (r *Report) writeMarkdown(*bufio.Writer, Options) error { return errors.ErrUnsupported }
