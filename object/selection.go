package object

import "slices"

// A Selection limits a run to some of a set's releases. The others are not written, pruned or rolled back.
// Releases are named as [Release.String] gives them. A nil Selection has the whole set.
type Selection struct {
	// Only, unless it is empty, lists all that the run is about. Objects of no release are then left alone too.
	Only []string `json:"only,omitempty"`
	// Except lists releases to leave as they are.
	Except []string `json:"except,omitempty"`
	// Unselected lists the other releases of the helmfile.
	Unselected []string `json:"unselected,omitempty"`
}

// OnlyReleases reports whether the run is about the listed releases alone.
func (s *Selection) OnlyReleases() bool { return s != nil && len(s.Only) > 0 }

// Covers reports whether the run is about a release. A nil release stands for the objects that have none.
func (s *Selection) Covers(release *Release) bool {
	switch {
	case s == nil:
		return true
	case release == nil:
		return !s.OnlyReleases()
	}
	return (!s.OnlyReleases() || slices.Contains(s.Only, release.String())) && !slices.Contains(s.Except, release.String())
}
