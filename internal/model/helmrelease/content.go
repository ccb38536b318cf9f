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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// sizeLimit bounds a release once it is expanded. A Secret holds at most 1 MiB of it, packed.
const sizeLimit = 128 << 20

// A Content is one revision of a release, in Helm's own JSON form.
// It has no apply_method, so Helm 4 upgrades it client-side and meets no conflict over kdag's fields.
type Content struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Version   int             `json:"version"`
	Info      Info            `json:"info"`
	Chart     json.RawMessage `json:"chart"`
	// Config has the user's values.
	Config   map[string]any `json:"config,omitempty"`
	Manifest string         `json:"manifest,omitempty"`
	Hooks    []Hook         `json:"hooks,omitempty"`
}

// An Info says how a revision went. The times are texts, because Helm 3 writes an empty one for none.
type Info struct {
	FirstDeployed string `json:"first_deployed,omitempty"`
	LastDeployed  string `json:"last_deployed,omitempty"`
	Description   string `json:"description,omitempty"`
	Status        string `json:"status"`
	Notes         string `json:"notes,omitempty"`
}

// A Hook is one hook's object.
type Hook struct {
	Name           string   `json:"name"`
	Kind           string   `json:"kind"`
	Path           string   `json:"path"`
	Manifest       string   `json:"manifest"`
	Events         []string `json:"events,omitempty"`
	Weight         int      `json:"weight,omitempty"`
	DeletePolicies []string `json:"delete_policies,omitempty"`
}

// A Chart is the part of a chart that kdag reads from a Content, and writes into one. Helm needs no templates to upgrade or to roll back.
type Chart[Metadata any] struct {
	Metadata Metadata       `json:"metadata"`
	Values   map[string]any `json:"values,omitempty"`
}

// A ChartName is the part of a chart's metadata that every chart has.
type ChartName struct {
	APIVersion string `json:"apiVersion"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion,omitempty"`
}

// Release returns the release that the revision was rendered as.
func (c *Content) Release() *object.Release {
	var chart Chart[ChartName]
	_ = json.Unmarshal(c.Chart, &chart) // a chart with no name is still worth showing
	data, _ := json.Marshal(chart)      // it came from JSON
	return &object.Release{Name: c.Name, Namespace: c.Namespace, Chart: chart.Metadata.Name, Version: chart.Metadata.Version,
		AppVersion: chart.Metadata.AppVersion,
		Revision:   c.Version, Values: c.Config, Templates: c.Templates(), Notes: c.Info.Notes, ChartData: data}
}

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

const separator = "\n---\n# Source: "

// documents yields each ordinary object's template and text.
func (c *Content) documents(yield func(template, text string) bool) {
	for _, part := range strings.Split("\n"+c.Manifest, separator)[1:] {
		if template, text, _ := strings.Cut(part, "\n"); !yield(template, text) {
			return
		}
	}
}

// Templates gives the text that each template rendered to, hooks included.
func (c *Content) Templates() map[string]string {
	templates := map[string]string{}
	for template, text := range c.documents {
		templates[template] += "\n---\n" + text
	}
	for _, hook := range c.Hooks {
		templates[hook.Path] += "\n---\n" + hook.Manifest
	}
	return templates
}

// Objects lists the ordinary objects, each with the namespace that its manifest names, if any.
func (c *Content) Objects() (ids []object.ID) {
	for text := range strings.SplitSeq("\n"+c.Manifest, "\n---") {
		var obj metav1.PartialObjectMetadata
		if yaml.Unmarshal([]byte(text), &obj) == nil && obj.Name != "" {
			ids = append(ids, object.ID{Group: obj.GroupVersionKind().Group, Kind: obj.Kind, Namespace: obj.Namespace, Name: obj.Name})
		}
	}
	return ids
}
