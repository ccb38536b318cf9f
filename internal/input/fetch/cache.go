package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// The cache holds each archive under its digest, and for each key that was asked
// for, the digest that it last led to. It is only ever a help: no failure of it is an error.

// Digest gives the SHA-256 of some bytes, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// IsDigest reports whether a text has the form that Digest gives.
func IsDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

func cachePath(name string) string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "kdag", "charts", name)
}

// Cached gives the archive with a digest, or nil.
func Cached(digest string) []byte {
	digest = strings.TrimPrefix(digest, "sha256:")
	if !IsDigest(digest) {
		return nil
	}
	data, err := os.ReadFile(cachePath(digest + ".tgz"))
	if err != nil || Digest(data) != digest {
		return nil
	}
	return data
}

// Recall gives the archive that a key last led to, or nil.
func Recall(key string) []byte {
	digest, err := os.ReadFile(cachePath(Digest([]byte(key)) + ".ref"))
	if err != nil {
		return nil
	}
	return Cached(string(digest))
}

// Remember stores an archive, and notes that a key has led to it.
func Remember(key string, data []byte) {
	digest := Digest(data)
	if path := cachePath(digest + ".tgz"); path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		if Cached(digest) != nil || WriteFile(path, data) == nil {
			_ = WriteFile(cachePath(Digest([]byte(key))+".ref"), []byte(digest))
		}
	}
}
