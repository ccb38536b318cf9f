// Package helmrelease reads and writes the form in which Helm records its releases: one Secret or ConfigMap for each revision. It does no I/O.
package helmrelease

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// Helm's statuses of a revision.
const (
	Deployed   = "deployed"
	Superseded = "superseded"
	Failed     = "failed"
)

const namePrefix = "sh.helm.release.v1."

// NameOf returns the name of the object that holds a revision.
func NameOf(release string, revision int) string {
	return namePrefix + release + ".v" + strconv.Itoa(revision)
}

// ReleaseOf returns the release, as NAMESPACE/NAME, of which an object is a record. It is empty for any other object.
func ReleaseOf(o *live.Object) string {
	if kind := o.ID().GroupKind(); kind != kinds.Secret && kind != kinds.ConfigMap || o.Labels["owner"] != "helm" ||
		o.Name != NameOf(o.Labels["name"], Number(o)) {
		return ""
	}
	return o.Namespace + "/" + o.Labels["name"]
}

// Number returns the revision that a record holds, or 0 for nil.
func Number(o *live.Object) int {
	if o == nil {
		return 0
	}
	number, _ := strconv.Atoi(o.Labels["version"]) // ReleaseOf rejects any other label
	return number
}

// Status returns Helm's status of the revision that a record holds, or "" for nil.
func Status(o *live.Object) string {
	if o == nil {
		return ""
	}
	return o.Labels["status"]
}

// Records are those of one release, oldest first. Only their metadata need have been read.
type Records []*live.Object

// Group sorts records by their release, and leaves out all other objects.
func Group(objects []*live.Object) map[string]Records {
	groups := map[string]Records{}
	for _, o := range slices.SortedFunc(slices.Values(objects), func(a, b *live.Object) int { return Number(a) - Number(b) }) {
		if release := ReleaseOf(o); release != "" {
			groups[release] = append(groups[release], o)
		}
	}
	return groups
}

// Latest returns the last record, or nil.
func (r Records) Latest() *live.Object {
	if len(r) == 0 {
		return nil
	}
	return r[len(r)-1]
}

// Numbered returns the record of a revision, or nil.
func (r Records) Numbered(number int) *live.Object {
	if i := slices.IndexFunc(r, func(o *live.Object) bool { return Number(o) == number }); i >= 0 {
		return r[i]
	}
	return nil
}

// Exists reports whether Helm has the release. After helm uninstall --keep-history it has only its records.
func (r Records) Exists() bool { return len(r) > 0 && Status(r.Latest()) != "uninstalled" }

// LastDeployed returns the last record whose revision succeeded, or nil.
func (r Records) LastDeployed() *live.Object {
	for _, status := range []string{Deployed, Superseded} {
		for _, o := range slices.Backward(r) {
			if Status(o) == status && r.Exists() {
				return o
			}
		}
	}
	return nil
}

// Base returns the record that Helm would compare an upgrade with.
func (r Records) Base() *live.Object { return cmp.Or(r.LastDeployed(), r.Latest()) }

// Busy reports a release that Helm is at work on, or was killed at.
func (r Records) Busy() bool {
	return strings.HasPrefix(Status(r.Latest()), "pending") || Status(r.Latest()) == "uninstalling"
}

// InConfigMaps reports whether Helm's ConfigMap driver wrote the records.
func (r Records) InConfigMaps() bool { return len(r) > 0 && r[0].Kind == kinds.ConfigMap.Kind }
