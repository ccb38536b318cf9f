package object

import (
	"cmp"
	"encoding/json"
	"time"
)

// A Release is one Helm release: a chart with its values, under a name. All of
// its objects point at one Release.
//
// Its JSON form is all that a later Load needs to tell whether it has changed.
type Release struct {
	Name string `json:"name"`
	// Namespace is empty for the output of helm template, which does not say.
	Namespace string `json:"namespace,omitempty"`

	Chart      string `json:"chart,omitempty"`
	Version    string `json:"version,omitempty"`
	AppVersion string `json:"appVersion,omitempty"`

	// Revision is .Release.Revision: 1 for an install, and more for an upgrade.
	// It is 0 for the output of helm template.
	Revision int `json:"revision,omitempty"`
	// Digest covers all that the objects were rendered from: the chart, the values,
	// the Capabilities and the answers to Lookups. It is empty for the output of
	// helm template, where only the objects can tell a change.
	Digest string `json:"digest,omitempty"`
	// Lookups are the templates' questions about the cluster.
	Lookups []Lookup `json:"lookups,omitempty"`
	// Generated has the calls of functions such as randAlphaNum that went into the render. It holds passwords and keys.
	Generated []Generated `json:"generated,omitempty"`
	// Traced is set if Generated is complete. It is not in a render that was made offline, by Helm, or by an earlier kdag.
	Traced bool `json:"traced,omitempty"`

	// Needs lists the releases that must be ready first, each as String gives it.
	// Each has objects in the input, or was left out by a selector. They make no cycle.
	Needs []string `json:"needs,omitempty"`
	// CreateNamespace asks for Namespace to be made if it is missing.
	CreateNamespace bool `json:"createNamespace,omitempty"`
	// NoWait is a release's own wait: false in a helmfile: its ordinary objects need only be applied.
	NoWait bool `json:"noWait,omitempty"`
	// Timeout is the one that its helmfile gives it, or zero.
	Timeout time.Duration `json:"timeout,omitempty"`

	// Atomic has a failed upgrade of the release rolled back, and a failed install removed.
	Atomic bool `json:"atomic,omitempty"`
	// HistoryMax is the most revisions that the release keeps. Zero means as many as its set.
	HistoryMax int `json:"historyMax,omitempty"`
	// Orphan leaves the pods and other children of its objects when those are deleted.
	Orphan bool `json:"orphan,omitempty"`
	// Commands are its hooks in a helmfile. They are never stored, so that whoever can write to a cluster cannot make kdag run a program.
	Commands []Command `json:"-"`
	// Decrypted has the values in it that came from an encrypted file, a secret store or a program. They stay out of output.
	Decrypted []string `json:"decrypted,omitempty"`
	// InKustomization is set on an entry of helmCharts. Helm has no record of it, and two overlays may use one name.
	InKustomization bool `json:"inKustomization,omitempty"`
	// ChartData is the chart's metadata and default values, as Helm's record has them.
	ChartData json.RawMessage `json:"chartData,omitempty"`
	// Environment is that of its helmfile: "default" if none was chosen, and empty if it has no helmfile.
	Environment string `json:"environment,omitempty"`
	// SubHelmfile is the path, from its helmfile's folder, of the sub-helmfile that lists it. It is empty if the helmfile itself does.
	SubHelmfile string `json:"subHelmfile,omitempty"`
	// Filtered is set if its helmfile has selectors for a sub-helmfile, so that a release which is not in the input may still be in the files.
	Filtered bool `json:"-"`

	// Values are the user's, without the chart's defaults. They may hold passwords.
	Values map[string]any `json:"values,omitempty"`
	// Notes is the rendered NOTES.txt. It may hold passwords.
	Notes string `json:"notes,omitempty"`
	// Templates holds the text that each template rendered to, before any kustomization. It may hold passwords.
	Templates map[string]string `json:"templates,omitempty"`

	// Source is the release's entry in a helmfile or a kustomization, or else its chart.
	Source Source `json:"-"`
	// NeedSources has the entry of needs that gave each of Needs. A release that was read from a cluster has none.
	NeedSources map[string]Source `json:"-"`
	// Flux is its HelmRelease, in an Input of the mode Flux.
	Flux *FluxObject `json:"-"`
	// Answers has a digest of the cluster's answer to each lookup. A saved plan is stale once one of them has changed.
	Answers map[Lookup]string `json:"-"`
	// FormerDigest is set if the release is unchanged, and its stored form lacks Generated and ChartData. It is the Digest stored with that.
	FormerDigest string `json:"-"`
	// Hidden has the values, apart from those of its Secrets, that must stay out of output.
	Hidden []string `json:"-"`
	// Renderer is set by Load if the input has charts. A run uses it to render them for its own cluster and set.
	Renderer Renderer `json:"-"`
}

// String gives NAMESPACE/NAME, or NAME where the namespace is not known.
func (r *Release) String() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// SourceOfNeed gives the place where the release says that it needs another, or else its own Source.
func (r *Release) SourceOfNeed(needed string) Source { return cmp.Or(r.NeedSources[needed], r.Source) }

// Named reports whether a name is the release's, as NAME or as NAMESPACE/NAME.
func (r *Release) Named(name string) bool { return name == r.Name || name == r.String() }

// Same tells whether two values stand for one release. An unknown namespace
// matches any, so that a release stays itself when its chart replaces its rendered output.
func (r *Release) Same(other *Release) bool {
	return r.Name == other.Name && (r.Namespace == other.Namespace || r.Namespace == "" || other.Namespace == "")
}

// Prerendered reports a release that was only recognised in the output of helm template. Its name
// is inferred from labels, and its namespace is not known.
func (r *Release) Prerendered() bool { return r.Namespace == "" }

// A Generated is one call of a template function whose result is not determined by its arguments, or that was given such a result.
type Generated struct {
	Function string `json:"function"`
	// Args has the text of each argument, with a NUL between them.
	Args string `json:"args,omitempty"`
	// Values has the result: a certificate and its key, or else one text.
	Values []string `json:"values"`
	// Kept is set if the result reached a Secret or is key material, and so lasts through every upgrade.
	Kept bool `json:"kept,omitempty"`
}

// A ReleaseChange is what one run does to a release.
type ReleaseChange struct {
	// Release is as [Release.String] gives it.
	Release string        `json:"release"`
	Action  ReleaseAction `json:"action"`
	// Revision is the release's new one. It is zero for an uninstall, and for a run with no name.
	Revision int `json:"revision,omitempty"`
	// Restores is the release's revision that a rollback restores, if that is known.
	Restores int    `json:"restores,omitempty"`
	Chart    string `json:"chart,omitempty"`
	// From and To are the chart's versions before and after. Each is empty where there is none, or it is not known.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// A ReleaseAction is a kind of ReleaseChange.
type ReleaseAction string

// The actions have the names of Helm's commands.
const (
	Install   ReleaseAction = "install"
	Upgrade   ReleaseAction = "upgrade"
	Rollback  ReleaseAction = "rollback"
	Uninstall ReleaseAction = "uninstall"
)
