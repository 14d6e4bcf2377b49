package wire

import (
	"bytes"
	"compress/flate"
	"io"
)

// Compress returns the data's DEFLATE, at a level that takes a few milliseconds for a megabyte.
func Compress(data []byte) []byte {
	var b bytes.Buffer
	w, _ := flate.NewWriter(&b, flate.BestSpeed) // only a bad level fails, and a buffer never does
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

// Decompress undoes Compress, for up to limit bytes.
func Decompress(compressed []byte, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(compressed)), int64(limit)+1))
	switch {
	case err != nil:
		return nil, ErrMalformed
	case len(data) > limit:
		return nil, TooLarge(uint64(len(data)), limit)
	}
	return data, nil
}
