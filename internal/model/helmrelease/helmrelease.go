// Package helmrelease reads the Secrets in which Helm keeps its releases.
package helmrelease

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// sizeLimit bounds a release once it is expanded. A Secret holds at most 1 MiB of it, packed.
const sizeLimit = 128 << 20

// Selector is the label selector of a release's Secrets, one for each revision.
func Selector(name string) string { return "owner=helm,name=" + name }

// A Summary is what the labels of a release's Secrets say.
type Summary struct {
	// Secret names that of the last revision.
	Secret   string
	Revision int
	// Status is Helm's, such as deployed, failed or pending-upgrade.
	Status string
	// Installed is set if some revision has been deployed.
	Installed bool
}

// Summarise returns nil for a release that has no revision, or was uninstalled.
func Summarise(secrets []*live.Object) *Summary {
	var last Summary
	installed := false
	for _, secret := range secrets {
		status := secret.Labels["status"]
		installed = installed || status == "deployed" || status == "superseded"
		if revision, _ := strconv.Atoi(secret.Labels["version"]); revision > last.Revision {
			last = Summary{Secret: secret.Name, Revision: revision, Status: status}
		}
	}
	last.Installed = installed
	if last.Revision == 0 || last.Status == "uninstalled" {
		return nil
	}
	return &last
}

// Busy reports a release that Helm is at work on, or was killed at.
func (s Summary) Busy() bool {
	return strings.HasPrefix(s.Status, "pending") || s.Status == "uninstalling"
}

// A Content is what Helm rendered for one revision.
type Content struct {
	Manifest string `json:"manifest"`
	Hooks    []struct {
		Path     string `json:"path"`
		Manifest string `json:"manifest"`
	} `json:"hooks"`
	Info struct {
		Notes string `json:"notes"`
	} `json:"info"`
}

// Decode reads a revision's Secret, which must have been read whole.
func Decode(secret *live.Object) (*Content, error) {
	// Helm encodes what the API server then encodes again.
	once := base64.NewDecoder(base64.StdEncoding, strings.NewReader(field.String(secret.Content.Object, "data", "release")))
	var content Content
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, once))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unpacked, sizeLimit)).Decode(&content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a Helm release that kdag can read: %w", secret.ID().Short(), err)
	}
	return &content, nil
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
