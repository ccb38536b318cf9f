package report

import (
	"cmp"
	"path"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/planner"
)

// A Section is the release, or else the namespace, under which a step is listed.
// The zero value holds the cluster-scoped objects of no release.
type Section struct{ Namespace, Release string }

// sectionOf gives a step's section. A Namespace of no release goes with what it holds.
func sectionOf(step planner.Step) Section {
	switch {
	case step.Object != nil && step.Object.Release != nil:
		return Section{step.Object.Release.Namespace, step.Object.Release.Name}
	case step.Command != nil:
		return Section{step.ID.Namespace, path.Base(step.Release)}
	case step.ID.GroupKind() == kinds.Namespace:
		return Section{Namespace: step.ID.Name}
	}
	return Section{Namespace: step.ID.Namespace}
}

const clusterScoped = "cluster-scoped"

// Name is short, and two sections may share it. It is untrusted text.
func (s Section) Name() string { return cmp.Or(s.Release, s.Namespace, clusterScoped) }

// String is the section in full, such as "release shop/db". It is untrusted text.
func (s Section) String() string {
	switch {
	case s.Release != "" && s.Namespace != "":
		return "release " + s.Namespace + "/" + s.Release
	case s.Release != "":
		return "release " + s.Release
	case s.Namespace != "":
		return "namespace " + s.Namespace
	}
	return clusterScoped
}

// Compare sorts by name, with the cluster-scoped section first.
func (s Section) Compare(other Section) int {
	return cmp.Or(cmp.Compare(cmp.Or(s.Release, s.Namespace), cmp.Or(other.Release, other.Namespace)),
		cmp.Compare(s.Namespace, other.Namespace), cmp.Compare(s.Release, other.Release))
}
