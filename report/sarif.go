package report

import (
	"bufio"
	"errors"
)

func (r *Report) writeSARIF(*bufio.Writer, Options) error { return errors.ErrUnsupported }
