package dirtree

import "encoding/binary"

// pnpm and bun clone files on APFS. A clone's blocks count in full, though deleting it frees
// only its private size. This file reads that. It builds everywhere, so that it is tested everywhere.

const (
	// attrPrivateSize is ATTR_CMNEXT_PRIVATESIZE of <sys/attr.h>.
	attrPrivateSize = 0x8
	// The reply has its length, five sets of the attributes that are in it, and the size.
	privateSetAt, privateSizeAt, privateReplySize = 20, 24, 32
)

// privateSize is what deleting a file frees. That is all its blocks unless the reply makes sense.
func privateSize(reply []byte, blocks int64) int64 {
	order := binary.NativeEndian
	if len(reply) != privateReplySize || order.Uint32(reply) != privateReplySize || order.Uint32(reply[privateSetAt:]) != attrPrivateSize {
		return blocks
	}
	return int64(min(order.Uint64(reply[privateSizeAt:]), uint64(blocks)))
}
