package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// A ReleaseSummary names a Helm release and its chart, and says how it fared in a run.
type ReleaseSummary struct {
	Name string `json:"name"`
	// Namespace is empty for the output of helm template.
	Namespace  string `json:"namespace,omitempty"`
	Chart      string `json:"chart,omitempty"`
	Version    string `json:"version,omitempty"`
	AppVersion string `json:"appVersion,omitempty"`
	Outcome    string `json:"outcome"`
}

// SummaryOf leaves out all that may hold a password.
func SummaryOf(r *object.Release, outcome string) ReleaseSummary {
	return ReleaseSummary{r.Name, r.Namespace, r.Chart, r.Version, r.AppVersion, outcome}
}

// Header returns a release with only what the summary has.
func (s ReleaseSummary) Header() *object.Release {
	return &object.Release{Name: s.Name, Namespace: s.Namespace, Chart: s.Chart, Version: s.Version, AppVersion: s.AppVersion}
}

func (s ReleaseSummary) String() string { return s.Header().String() }

// A Release is a Helm release as the set has it now. Its Outcome is that of the last run that changed it, at Time.
type Release struct {
	ReleaseSummary
	Time time.Time `json:"time,omitzero"`
	// Installed is set once all of it has been applied with success.
	Installed bool `json:"installed,omitempty"`
	// Digest is of its objects. It is empty if only some of them were applied.
	Digest string `json:"digest,omitempty"`
	// NotesDigest is of the NOTES.txt that the last apply to report one gave.
	NotesDigest string `json:"notesDigest,omitempty"`
	// PreDeleteDone spares a second try the pre-delete hooks that have run.
	PreDeleteDone bool `json:"preDeleteDone,omitempty"`
	// PostDeleteDue has a second try run the post-delete hooks, though the first has left nothing to prune.
	PostDeleteDue bool `json:"postDeleteDue,omitempty"`

	// These are as in [object.Release], where RenderDigest is Digest.
	Revision     int      `json:"revision,omitempty"`
	RenderDigest string   `json:"renderDigest,omitempty"`
	Needs        []string `json:"needs,omitempty"`
	NoWait       bool     `json:"noWait,omitempty"`
	HistoryMax   int      `json:"historyMax,omitempty"`
	Orphan       bool     `json:"orphan,omitempty"`
	SubHelmfile  string   `json:"subHelmfile,omitempty"`
	// HasUninstallCommands is set if its helmfile had such hooks.
	HasUninstallCommands bool `json:"hasUninstallCommands,omitempty"`

	// Revisions are its own history, oldest first.
	Revisions []ReleaseRevision `json:"revisions,omitempty"`
	Helm      HelmRecords       `json:"helm,omitzero"`
}

// Header returns the release with all that a plan needs, and with no values, notes or templates.
func (r Release) Header() *object.Release {
	header := r.ReleaseSummary.Header()
	header.Revision, header.Digest, header.Needs, header.NoWait = r.Revision, r.RenderDigest, r.Needs, r.NoWait
	return header
}

// Release returns the record's entry for a release, or nil.
func (b *Body) Release(release *object.Release) *Release {
	i := slices.IndexFunc(b.Releases, func(r Release) bool { return r.Name == release.Name && r.Namespace == release.Namespace })
	if i < 0 {
		i = slices.IndexFunc(b.Releases, func(r Release) bool { return release.Same(r.ReleaseSummary.Header()) })
	}
	if i < 0 {
		return nil
	}
	return &b.Releases[i]
}

// A ReleaseRef points at an object's release, or at none. Only the name is stored with the object.
type ReleaseRef struct{ To *object.Release }

// String gives NAMESPACE/NAME, or "" for none.
func (r ReleaseRef) String() string {
	if r.To == nil {
		return ""
	}
	return r.To.String()
}

// MarshalText gives the String.
func (r ReleaseRef) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText makes a release that has only its name, for link to replace.
func (r *ReleaseRef) UnmarshalText(text []byte) error {
	r.To = &object.Release{Name: string(text)}
	if namespace, name, found := strings.Cut(string(text), "/"); found {
		r.To.Namespace, r.To.Name = namespace, name
	}
	return nil
}

// link gives all references of one name the same release: the known one, or else the first.
func (r *ReleaseRef) link(known map[string]*object.Release) {
	if r.To == nil {
		return
	}
	if release := known[r.String()]; release != nil {
		r.To = release
	}
	known[r.String()] = r.To
}

func (b *Body) linkReleases() {
	known := map[string]*object.Release{}
	for _, r := range b.Releases {
		known[r.String()] = r.Header()
	}
	for i := range b.Members {
		b.Members[i].Release.link(known)
	}
	for i := range b.Manifests {
		b.Manifests[i].Release.link(known)
	}
}

// LatestWith returns the newest revision that has a release's blob, and that blob. The name is NAMESPACE/NAME.
func (h History) LatestWith(release string) (*Revision, Blob) {
	for i, r := range slices.Backward(h.Revisions) {
		if at := slices.IndexFunc(r.Blobs, func(b Blob) bool { return b.Release == release && !b.Secret }); at >= 0 {
			return &h.Revisions[i], r.Blobs[at]
		}
	}
	return nil, Blob{}
}

// FindRelease returns the entry for a release that the user has named, as NAME or NAMESPACE/NAME.
func (b *Body) FindRelease(name string) (*Release, error) {
	var all, matching []string
	var found *Release
	for i, r := range b.Releases {
		all = append(all, r.Name)
		if r.Header().Named(name) {
			found, matching = &b.Releases[i], append(matching, r.String())
		}
	}
	switch len(matching) {
	case 0:
		return nil, fmt.Errorf("has no release %s%s", name, selector.NearestRelease(name, all))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("has several releases named %s: write %s", name, strings.Join(matching, " or "))
}

// ReleaseID stands for a whole release in a record's DependsOn. The release is named as NAMESPACE/NAME.
func ReleaseID(release string) object.ID {
	namespace, name, _ := strings.Cut(release, "/")
	return object.ID{Group: "helm.sh", Kind: "Release", Namespace: namespace, Name: name}
}
