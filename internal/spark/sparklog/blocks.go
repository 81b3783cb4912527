package sparklog

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Spark's lz4, snappy and lzf logs are framed as its Java libraries frame them. No Go library reads these frames as a stream.
const (
	lz4Magic    = "LZ4Block"       // lz4-java's LZ4BlockOutputStream
	snappyMagic = "\x82SNAPPY\x00" // snappy-java's SnappyOutputStream
	lzfStored   = "ZV\x00"
	lzfPacked   = "ZV\x01"
	// maxBlock is lz4-java's limit. Spark's blocks are 32 KiB unless set otherwise.
	maxBlock = 32 << 20
)

var errBadBlock = errors.New("a compressed block is malformed")

// blocks reads a stream one block at a time.
type blocks struct {
	source io.Reader
	// next returns the next block's contents, or io.EOF between blocks.
	next          func(*blocks) ([]byte, error)
	packed, plain []byte // all blocks share these, since a log may run to gigabytes
	unread        []byte
	err           error
}

func (b *blocks) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.unread, b.err = b.next(b)
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// header reads the start of a block, before which the stream may end. The next read overwrites it.
func (b *blocks) header(size int) ([]byte, error) {
	b.packed = slices.Grow(b.packed[:0], size)[:size]
	_, err := io.ReadFull(b.source, b.packed)
	return b.packed, err
}

// body reads what follows a block's header, where the stream may not end.
func (b *blocks) body(size uint32) ([]byte, error) {
	if size > maxBlock {
		return nil, errBadBlock
	}
	body, err := b.header(int(size))
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return body, nil
}

// lz4Block reads the magic, a method, the packed and plain sizes, a checksum and the data.
func lz4Block(b *blocks) ([]byte, error) {
	const stored = 0x10
	header, err := b.header(len(lz4Magic) + 13)
	if err != nil {
		return nil, err
	}
	method, packedSize, size := header[8]&0xf0, binary.LittleEndian.Uint32(header[9:]), binary.LittleEndian.Uint32(header[13:])
	if string(header[:8]) != lz4Magic || size > maxBlock {
		return nil, errBadBlock
	}
	packed, err := b.body(packedSize)
	if err != nil || method == stored {
		return packed, err
	}
	b.plain = slices.Grow(b.plain[:0], int(size))[:size]
	if n, err := lz4.UncompressBlock(packed, b.plain); err != nil || n != len(b.plain) {
		return nil, errBadBlock
	}
	return b.plain, nil
}

// snappyBlock reads a size and the data, or else a stream's header: the magic and two versions.
func snappyBlock(b *blocks) ([]byte, error) {
	header, err := b.header(4)
	if err != nil {
		return nil, err
	}
	if string(header) == snappyMagic[:4] {
		_, err := b.body(12)
		return nil, err
	}
	packed, err := b.body(binary.BigEndian.Uint32(header))
	if err != nil {
		return nil, err
	}
	if size, err := snappy.DecodedLen(packed); err == nil && size <= maxBlock {
		if b.plain, err = snappy.Decode(b.plain[:cap(b.plain)], packed); err == nil {
			return b.plain, nil
		}
	}
	return nil, errBadBlock
}

// lzfBlock reads a chunk of compress-lzf: "ZV", a method, a size, the plain size if it is packed, and the data.
func lzfBlock(b *blocks) ([]byte, error) {
	header, err := b.header(5)
	if err != nil {
		return nil, err
	}
	size := uint32(binary.BigEndian.Uint16(header[3:]))
	switch string(header[:3]) {
	case lzfStored:
		return b.body(size)
	case lzfPacked:
		packed, err := b.body(2 + size)
		if err != nil {
			return nil, err
		}
		if b.plain = unpackLZF(b.plain[:0], packed[2:]); len(b.plain) == int(binary.BigEndian.Uint16(packed)) {
			return b.plain, nil
		}
	}
	return nil, errBadBlock
}

// unpackLZF returns nil for malformed data. A control byte under 32 counts literals;
// any other holds three bits of a match's length and the top five of its distance.
func unpackLZF(plain, packed []byte) []byte {
	for len(packed) > 0 {
		control := int(packed[0])
		packed = packed[1:]
		length := control >> 5
		if length == 0 {
			if len(packed) <= control {
				return nil
			}
			plain, packed = append(plain, packed[:control+1]...), packed[control+1:]
			continue
		}
		if length == 7 && len(packed) > 0 {
			length, packed = length+int(packed[0]), packed[1:]
		}
		if len(packed) == 0 {
			return nil
		}
		from := len(plain) - (control&0x1f)<<8 - int(packed[0]) - 1
		if packed = packed[1:]; from < 0 {
			return nil
		}
		for i := range length + 2 { // a match may overlap what it writes
			plain = append(plain, plain[from+i])
		}
	}
	return plain
}
