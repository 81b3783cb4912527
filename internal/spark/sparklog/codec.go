package sparklog

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var errArchive = errors.New("an archive; unpack it first")

const (
	// One layer is Spark's, and another may be that of whoever saved the log.
	maxLayers = 2
	// maxWindow is zstd's at the highest level that spark.io.compression.zstd.level takes.
	maxWindow = 128 << 20
)

// decompress goes by a file's first bytes, since names do not survive downloads.
// The caller releases it even after an error.
func decompress(file io.Reader) (plain io.Reader, release func(), err error) {
	var decoders []*zstd.Decoder
	release = func() {
		for _, d := range decoders {
			d.Close()
		}
	}
	for range maxLayers {
		buffered := bufio.NewReaderSize(file, 64<<10)
		first, peekErr := buffered.Peek(262)
		file = buffered
		if peekErr != nil { // Peek has used up the error, which a decoder may not repeat
			file = io.MultiReader(strings.NewReader(string(first)), failing{peekErr})
		}
		switch start := string(first); {
		case strings.HasPrefix(start, lz4Magic):
			file = &blocks{source: file, next: lz4Block}
		case strings.HasPrefix(start, snappyMagic):
			file = &blocks{source: file, next: snappyBlock}
		case hasAnyPrefix(start, "ZV\x00", "ZV\x01"):
			file = &blocks{source: file, next: lzfBlock}
		case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"):
			d, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, release, err
			}
			file, decoders = d, append(decoders, d)
		case strings.HasPrefix(start, "\x1f\x8b"):
			if file, err = gzip.NewReader(file); err != nil {
				return nil, release, err
			}
		case strings.HasPrefix(start, "BZh") && strings.Contains(head(start, 10), "1AY&SY"):
			file = bzip2.NewReader(file)
		case strings.HasPrefix(start, "PK\x03\x04"), len(start) == 262 && strings.HasSuffix(start, "ustar"):
			return nil, release, errArchive
		case isBinary(start):
			return nil, release, ErrNotSpark
		default:
			return file, release, nil
		}
	}
	return file, release, nil
}

// isBinary allows for UTF-16, and for the hole that logrotate's copytruncate leaves.
func isBinary(start string) bool {
	return !hasAnyPrefix(start, "\xff\xfe", "\xfe\xff") && strings.Contains(strings.Trim(start, "\x00"), "\x00")
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
