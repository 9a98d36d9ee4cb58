package dirtree

import (
	"encoding/binary"
	"testing"
)

func TestACloneFreesOnlyItsPrivateSize(t *testing.T) {
	reply := func(length, returned uint32, size uint64) []byte {
		data, _ := binary.Append(nil, binary.NativeEndian, []uint32{length, 0x80000000, 0, 0, 0, returned})
		return binary.NativeEndian.AppendUint64(data, size)
	}
	for name, c := range map[string]struct {
		reply []byte
		want  int64
	}{
		"a clone": {reply(32, 8, 0), 0}, "a changed clone": {reply(32, 8, 4096), 4096}, "more than its blocks": {reply(32, 8, 1<<63), 8192},
		"another file system": {reply(24, 0, 0), 8192}, "another attribute": {reply(32, 16, 0), 8192}, "an error": {nil, 8192},
	} {
		if got := privateSize(c.reply, 8192); got != c.want {
			t.Errorf("%s frees %d, want %d", name, got, c.want)
		}
	}
}
