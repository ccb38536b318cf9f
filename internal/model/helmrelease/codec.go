package helmrelease

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
)

// sizeLimit bounds a release once it is expanded. A Secret holds at most 1 MiB of it, packed.
const sizeLimit = 128 << 20

// Decode reads a record, which must have been read whole.
func Decode(record *live.Object) (*Content, error) {
	var content Content
	return &content, unpack(record, &content)
}

func unpack[T any](record *live.Object, into *T) error {
	packed := io.Reader(strings.NewReader(field.String(record.Content.Object, "data", "release")))
	// Helm encodes what the API server then encodes again.
	if record.Kind == kinds.Secret.Kind {
		packed = base64.NewDecoder(base64.StdEncoding, packed)
	}
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unpacked, sizeLimit)).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("%s is not a Helm release that kdag can read: %w", record.ID().Short(), err)
	}
	return nil
}

// ErrTooLarge is the error for a revision that does not fit in a Secret.
var ErrTooLarge = errors.New("it is larger than the 1 MiB that a Secret holds")

func pack[T any](content T, inSecret bool) (string, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(compressor).Encode(content), compressor.Close()); err != nil {
		return "", err
	}
	text := base64.StdEncoding.EncodeToString(packed.Bytes())
	if len(text) > corev1.MaxSecretSize {
		return "", ErrTooLarge
	}
	if inSecret {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text, nil
}

// Encode returns the JSON of the Secret, or of the ConfigMap, that holds the revision.
func (c *Content) Encode(inConfigMap bool, now time.Time) ([]byte, error) {
	data, err := pack(c, !inConfigMap)
	if err != nil {
		return nil, err
	}
	record := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kinds.ConfigMap.Kind, "data": map[string]any{"release": data}}}
	if !inConfigMap {
		record.Object["kind"], record.Object["type"] = kinds.Secret.Kind, "helm.sh/release.v1"
	}
	record.SetName(NameOf(c.Name, c.Version))
	record.SetLabels(map[string]string{"owner": "helm", "name": c.Name, "status": c.Info.Status, "version": strconv.Itoa(c.Version),
		"createdAt": strconv.FormatInt(now.Unix(), 10)})
	return record.MarshalJSON()
}

// Supersede returns the JSON of a record, which must have been read whole, with the status Superseded. It loses its apply_method,
// which helm rollback would use. All else in it stays as it is.
func Supersede(record *live.Object) ([]byte, error) {
	var content, info map[string]json.RawMessage
	if err := unpack(record, &content); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content["info"], &info); err != nil || info == nil {
		return nil, fmt.Errorf("%s has no status", record.ID().Short())
	}
	info["status"] = json.RawMessage(strconv.Quote(Superseded))
	delete(content, "apply_method")
	content["info"], _ = json.Marshal(info) // it came from JSON
	data, err := pack(content, record.Kind == kinds.Secret.Kind)
	if err != nil {
		return nil, err
	}
	return json.Marshal(payload.With(payload.With(record.Content.Object, data, "data", "release"), Superseded, "metadata", "labels", "status"))
}
