package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// containersByAPI asks through the one connection that `docker system dial-stdio` lends. `docker inspect` takes
// three times as long. It reads the replies itself, since linking net/http would slow the start of every command.
func (e Engine) containersByAPI(ctx context.Context) ([]*Container, error) {
	limited, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	cmd := exec.CommandContext(limited, pathOf(e.Program), "system", "dial-stdio")
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", e.environ(), time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	context.AfterFunc(limited, func() { _ = out.Close() }) // A child of a wrapper may keep it open.
	found, err := converse(in, textproto.NewReader(bufio.NewReader(out)))
	if err != nil && limited.Err() != nil {
		err = e.silence(lookPatience)
	}
	cancel()
	_ = cmd.Wait() // It has just been killed.
	return e.named(found), err
}

func converse(requests io.Writer, replies *textproto.Reader) ([]*Container, error) {
	const request = "GET /containers/%s HTTP/1.1\r\nHost: docker\r\n\r\n"
	var listed []struct{ ID string }
	_, _ = fmt.Fprintf(requests, request, "json?all=1") // If that fails, so does the reply.
	if err := readReply(replies, &listed); err != nil {
		return nil, err
	}
	var all strings.Builder
	for _, c := range listed {
		fmt.Fprintf(&all, request, c.ID+"/json")
	}
	go func() { _, _ = io.WriteString(requests, all.String()) }()
	var found []*Container
	for range listed {
		c := new(Container)
		switch err := readReply(replies, c); {
		case err == nil:
			found = append(found, c)
		case !errors.Is(err, errMissing):
			return nil, err
		}
	}
	return found, nil
}

func readReply[T any](r *textproto.Reader, into *T) error {
	status, err := r.ReadLine()
	if err != nil {
		return err
	}
	header, err := r.ReadMIMEHeader()
	if err != nil {
		return err
	}
	var body []byte
	if header.Get("Transfer-Encoding") == "chunked" {
		body, err = readChunks(r)
	} else {
		body, err = appendSized(nil, r, header.Get("Content-Length"), 10)
	}
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(status, "HTTP/1.1 404 "):
		return errMissing
	case !strings.HasPrefix(status, "HTTP/1.1 200 "):
		return errors.New(status)
	}
	return json.Unmarshal(body, into)
}

func readChunks(r *textproto.Reader) (body []byte, _ error) {
	for {
		size, err := r.ReadLine()
		if err == nil {
			body, err = appendSized(body, r, size, 16)
		}
		if err == nil {
			_, err = r.ReadLine()
		}
		if err != nil || size == "0" {
			return body, err
		}
	}
}

func appendSized(body []byte, r *textproto.Reader, size string, base int) ([]byte, error) {
	const sizeBits = 26 // 64 MiB is more than an engine sends in one piece.
	n, err := strconv.ParseUint(size, base, sizeBits)
	if err != nil {
		return nil, err
	}
	piece := make([]byte, n)
	_, err = io.ReadFull(r.R, piece)
	return append(body, piece...), err
}
