package saved

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"kdag.dev/kdag/internal/model/record"
)

// A file is one line, "kdag-plan FORMAT SHA256", and then the gzipped JSON of a Plan, which that hash is of.
const (
	magic = "kdag-plan"
	// Format is the one that is written.
	Format = 1

	fileLimit     = 64 << 20
	expandedLimit = 256 << 20
)

// IsPlan reports whether a file's first bytes are those of a plan.
func IsPlan(start []byte) bool { return bytes.HasPrefix(start, []byte(magic+" ")) }

// Encode returns the content of a plan's file.
func (p *Plan) Encode() ([]byte, error) {
	text, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(text)
	if err := errors.Join(err, packer.Close()); err != nil {
		return nil, err
	}
	file := append(fmt.Appendf(nil, "%s %d %x\n", magic, Format, sha256.Sum256(packed.Bytes())), packed.Bytes()...)
	if len(text) > expandedLimit || len(file) > fileLimit {
		return nil, errTooLarge
	}
	return file, nil
}

var (
	errTooLarge = fmt.Errorf("it is too large for a plan, which may have %d MiB, and %d MiB once expanded", fileLimit>>20, expandedLimit>>20)
	errDamaged  = errors.New("it has been cut short or changed since it was saved, as happens when it is copied as text: plan again")
)

// Decode reads a plan's file.
func Decode(r io.Reader) (*Plan, error) {
	file, err := io.ReadAll(io.LimitReader(r, fileLimit+1))
	if err != nil {
		return nil, err
	}
	header, packed, _ := bytes.Cut(file, []byte("\n"))
	var format int
	var sum string
	switch _, err := fmt.Sscanf(string(header), magic+" %d %s", &format, &sum); {
	case len(file) > fileLimit:
		return nil, errTooLarge
	case !IsPlan(file):
		return nil, errors.New("it is not a saved plan: kdag plan --out FILE makes one")
	case format > Format:
		return nil, fmt.Errorf("it has format %d, and this kdag reads up to %d: upgrade kdag", format, Format)
	case err != nil || format < 1 || sum != fmt.Sprintf("%x", sha256.Sum256(packed)):
		return nil, errDamaged
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errDamaged
	}
	text, err := io.ReadAll(io.LimitReader(unpacker, expandedLimit+1))
	if len(text) > expandedLimit {
		return nil, errTooLarge
	}
	var p Plan
	if err != nil || json.Unmarshal(text, &p) != nil || slices.Contains(p.Releases, nil) || slices.ContainsFunc(p.Objects, isEmpty) {
		return nil, errDamaged
	}
	return &p, nil
}

func isEmpty(m record.Manifest) bool {
	return m.Content == nil || slices.ContainsFunc(m.SameIDHooks, isEmpty)
}
