package fsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrTooLarge marks input that is over a limit of size, depth or count. docs/limits.md lists them.
var ErrTooLarge = errors.New("it is too large")

// MaxDepth bounds the nesting of JSON, YAML and TOML.
const MaxDepth = 100

// TooLarge is an [ErrTooLarge] that names the limit.
func TooLarge[N int | int64](limit N, unit string) error {
	return fmt.Errorf("%w (the limit is %d %s)", ErrTooLarge, limit, unit)
}

// TooDeep is the [ErrTooLarge] for [MaxDepth].
func TooDeep() error { return TooLarge(MaxDepth, "levels of nesting") }

// CheckJSON refuses JSON that is too deep or has too many values, before a
// decoder spends memory on each. The syntax is left to that decoder.
func CheckJSON(data []byte, maxValues int) error {
	depth, values, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			if depth++; depth > MaxDepth {
				return TooDeep()
			}
			fallthrough
		case c == ',':
			if values++; values > maxValues {
				return TooLarge(maxValues, "values")
			}
		}
	}
	return nil
}

// Bounded is r with an [ErrTooLarge] in place of whatever follows limit bytes.
func Bounded(r io.Reader, limit int64) io.Reader {
	return io.MultiReader(io.LimitReader(r, limit), excess{r, limit})
}

type excess struct {
	rest  io.Reader
	limit int64
}

func (e excess) Read([]byte) (int, error) {
	if _, err := io.ReadFull(e.rest, make([]byte, 1)); err != nil {
		return 0, err
	}
	return 0, TooLarge(e.limit, "bytes")
}

// ReadAll reads a stream of at most limit bytes, and gives up when ctx ends.
func ReadAll(ctx context.Context, r io.Reader, limit int64) ([]byte, error) {
	return await(ctx, func() ([]byte, error) { return io.ReadAll(Bounded(r, limit)) })
}

// ReadStream is [ReadAll] for a path that the user gave, which may be a pipe.
func ReadStream(ctx context.Context, path string, limit int64) ([]byte, error) {
	return await(ctx, func() ([]byte, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return io.ReadAll(Bounded(f, limit))
	})
}

// await abandons a read when ctx ends, since neither opening a FIFO nor reading a terminal can be interrupted.
func await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var (
		data []byte
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		data, err = read()
	}()
	select {
	case <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
