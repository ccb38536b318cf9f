// Package unit defines what a reader produces and package render consumes. It does no I/O.
package unit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"text/template"

	"kdag.dev/kdag/object"
)

// A Kind says which fields of a Unit are set.
type Kind int

const (
	// Objects is a list of objects that need no rendering.
	Objects Kind = iota
	// Chart is a Helm chart with its values.
	Chart
	// Build is a kustomization or a KfDef that must be built again whenever a chart in it is rendered again.
	Build
	// Absent is a release that the input names and does not install. Others may still list it in their needs.
	Absent
	// Disabled is a release whose condition is false. A run leaves it as it is.
	Disabled
	// Unselected is a release that no selector picks. A run leaves it as it is.
	Unselected
)

// LeftOut reports the kinds that only name a release, and have no objects.
func (k Kind) LeftOut() bool { return k == Absent || k == Disabled || k == Unselected }

// A Unit is one piece of an input.
type Unit struct {
	Kind Kind
	// Release is set for all kinds but Objects and Build, and for those if their objects belong to a release.
	Release *object.Release
	// Selected is set on the units of a release that a selector has picked.
	Selected bool
	// Needs are the releases that must be ready before this one.
	Needs []Need

	// Objects are the content of an Objects unit, or the crds/ folder of a Chart.
	Objects []*object.Object

	// Templates is nil for a Chart that could not be opened, and then Faults says why.
	Templates Templates
	Faults    []object.Fault
	// KubeVersion and APIVersions are a Chart's own Capabilities, from its helmfile or its kustomization.
	KubeVersion string
	APIVersions []string
	// OnlyOffline has them count only when there is no cluster.
	OnlyOffline bool

	// Build returns the objects of a Build unit. It calls inflate, on the caller's goroutine, for each Chart unit in it.
	Build func(ctx context.Context, inflate Inflater) ([]*object.Object, []object.Fault)
}

// An Inflater returns the objects of a Chart unit, as far as they are known yet. They must not be changed.
type Inflater func(chart *Unit) []*object.Object

// A Need names a release as NAMESPACE/NAME, and says where the need is written.
type Need struct {
	Release string
	Source  object.Source
}

// Templates are a chart with its values, ready to be rendered any number of times.
type Templates interface {
	// Digest covers the chart's files and the values.
	Digest() string
	// Mentions reports whether a template could ask about a word. If not, no render depends on that word.
	Mentions(word string) bool
	// RunsProgram reports whether a render depends on a program of the user's, which the Digest cannot cover.
	RunsProgram() bool
	// MayDefineKinds reports whether the templates look as if they make CRDs.
	MayDefineKinds() bool
	// Render gives the text of each template that has any, by its name, and the chart's notes.
	Render(context.Context, Request) (texts map[string]string, notes string, faults []object.Fault)
	// Decode gives the objects in rendered texts, in Helm's order of install.
	Decode(ctx context.Context, texts map[string]string) ([]*object.Object, []object.Fault)
	// Path gives the file of a template, as the user would open it.
	Path(template string) string
}

// A Request is all that a render depends on, apart from the chart and its values.
type Request struct {
	// Revision is 1 for an install.
	Revision    int
	KubeVersion string
	APIVersions []string
	Lookup      func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// Functions replace those of the same names.
	Functions template.FuncMap
}

// Hash gives a short digest of values that came from JSON or YAML.
func Hash(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
