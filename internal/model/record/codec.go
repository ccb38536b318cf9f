package record

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// Format is the version that is written. [Body.Migrate] converts the earlier ones.
const Format = 3

const (
	// partSize leaves room under the 1 MiB that a Secret holds.
	partSize = 700 << 10
	// largestUnpacked is ten times what the members of 100,000 objects take.
	largestUnpacked = 256 << 20
	// hashDigits is how much of a checksum is in the name of a part.
	hashDigits = 12
)

// Packed is gzipped JSON.
type Packed []byte

func pack[T any](value T) (Packed, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(compressor).Encode(value), compressor.Close())
	return packed.Bytes(), err
}

func (p Packed) unpack(sum string, into any) error {
	if p.Sum() != sum {
		return errors.New("its checksum is wrong")
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(p))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(decompressor, largestUnpacked)).Decode(into)
}

// Sum returns the SHA-256, in hex.
func (p Packed) Sum() string { return fmt.Sprintf("%x", sha256.Sum256(p)) }

// Chunks cuts the bytes into parts that each fit in a Secret.
func (p Packed) Chunks() []Packed { return slices.Collect(slices.Chunk(p, partSize)) }

// PartPrefix starts the name of each of the set's parts.
func (n Name) PartPrefix() string { return n.Name + ".kdag." }

// PartNames names the Secrets for the parts of a body or a blob. They are named
// after the content, so that writing the head switches to all of them at once.
func (n Name) PartNames(sum string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s%.*s.%d", n.PartPrefix(), hashDigits, sum, i)
	}
	return names
}

// A StoredHead is a Head with what is needed to find and check the body.
type StoredHead struct {
	Head
	Members int    `json:"members"`
	SHA256  string `json:"sha256"`
	// Parts name the Secrets that hold the body, if it is too large for the head's own.
	Parts []string `json:"parts,omitempty"`
}

// Encode returns a record's head and its packed body.
func (r *Record) Encode(name Name) (StoredHead, Packed, error) {
	body, err := pack(r.Body)
	head := StoredHead{Head: r.Head, Members: len(r.Members), SHA256: body.Sum()}
	if count := len(body.Chunks()); count > 1 {
		head.Parts = name.PartNames(head.SHA256, count)
	}
	return head, body, err
}

// Annotations returns those of the Secret with the head.
func (r *Record) Annotations(name Name) map[string]string {
	groupKinds, namespaces := map[string]bool{}, map[string]bool{}
	for _, m := range r.Members {
		groupKinds[m.ID.GroupKind().String()], namespaces[m.ID.Namespace] = true, true
	}
	delete(namespaces, "")
	delete(namespaces, name.Namespace)
	join := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), ",") }
	annotations := map[string]string{
		FormatAnnotation:                              strconv.Itoa(Format),
		"applyset.kubernetes.io/tooling":              "kdag/v1",
		"applyset.kubernetes.io/contains-group-kinds": join(groupKinds),
	}
	// This is a hint for other tools, and must not break the limit on annotations.
	if hint := join(namespaces); len(hint) < 128<<10 {
		annotations[NamespacesAnnotation] = hint
	}
	var dependencies []string
	for _, id := range r.DependsOn {
		dependencies = append(dependencies, id.String())
	}
	if len(dependencies) > 0 {
		annotations[dependsOnAnnotation] = strings.Join(dependencies, ",")
	}
	return annotations
}

// dependsOnAnnotation repeats a record's DependsOn, so that other sets can read it from the metadata.
const dependsOnAnnotation = "kdag.dev/depends-on"

// dependenciesOf reads DependsOn from the Secret with a set's head.
func dependenciesOf(parent *live.Object) (ids []object.ID) {
	for text := range strings.SplitSeq(parent.Annotations[dependsOnAnnotation], ",") {
		if id, err := object.ParseID(text); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// A FutureFormatError says that a later release wrote a record.
type FutureFormatError struct{ Format int }

func (e *FutureFormatError) Error() string {
	return fmt.Sprintf("has format %d, and this kdag reads up to %d: upgrade kdag", e.Format, Format)
}

// DecodeHead reads the value of FormatAnnotation, and a head of that format.
func DecodeHead(annotation string, text []byte) (head StoredHead, format int, err error) {
	format, err = strconv.Atoi(annotation)
	switch {
	case err != nil || format < 1:
		return head, 0, fmt.Errorf("its format is %q", annotation)
	case format > Format:
		return head, 0, &FutureFormatError{format}
	case json.Unmarshal(text, &head) != nil:
		return head, 0, errors.New("its head is not JSON")
	}
	return head, format, nil
}

// DecodeBody checks a packed body against the head, and reads it.
func (h StoredHead) DecodeBody(packed Packed) (Body, error) {
	var body Body
	if err := packed.unpack(h.SHA256, &body); err != nil {
		return Body{}, err
	}
	if len(body.Members) != h.Members {
		return Body{}, fmt.Errorf("it has %d members of %d", len(body.Members), h.Members)
	}
	if slices.ContainsFunc(body.Blobs(), func(b Blob) bool { return b.Parts < 1 || b.Parts > largestUnpacked/partSize }) {
		return Body{}, errors.New("a blob has no possible number of parts")
	}
	body.linkReleases()
	return body, checkManifests(body.Manifests)
}

func checkManifests(manifests []Manifest) error {
	if i := slices.IndexFunc(manifests, func(m Manifest) bool { return m.Content == nil || checkManifests(m.SameIDHooks) != nil }); i >= 0 {
		return fmt.Errorf("%s has no content", manifests[i].ID.Short())
	}
	return nil
}
