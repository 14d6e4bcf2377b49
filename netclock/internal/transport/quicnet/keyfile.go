package quicnet

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrIdentity is quiclink.ErrIdentity.
var ErrIdentity = errors.New("bad identity file")

const maxKeyFileSize = 64 << 10

// hostKey returns the key in a file, which it makes if there is none. With no path, the key is new.
func hostKey(path string) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil || path == "" {
		return key, err
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createKeyFile(path, key); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("%w: cannot create %s: %w", ErrIdentity, path, err)
		}
	}
	key, err = readKeyFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrIdentity, path, err)
	}
	return key, nil
}

// createKeyFile never replaces a file, and never leaves half of one, also when two hosts start at once.
func createKeyFile(path string, key *ecdsa.PrivateKey) error {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".identity-*") // readable only by its owner
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(pem.Encode(draft, &pem.Block{Type: "PRIVATE KEY", Bytes: der}), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(draft.Name(), path) // a file system without links
}

func readKeyFile(path string) (*ecdsa.PrivateKey, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFileSize))
	if err != nil {
		return nil, err
	}
	return parseKey(text)
}

func parseKey(text []byte) (*ecdsa.PrivateKey, error) {
	block, _ := pem.Decode(bytes.TrimLeft(text, "\ufeff \t\r\n"))
	if block == nil || block.Type != "PRIVATE KEY" {
		return nil, errors.New("it does not start with a PEM block PRIVATE KEY; restore it, or remove it for a new join string")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	if key, ok := parsed.(*ecdsa.PrivateKey); ok && key.Curve == elliptic.P256() {
		return key, nil
	}
	return nil, errors.New("its key is not ECDSA P-256")
}
