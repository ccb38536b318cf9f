package generate

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"kdag.dev/kdag/object"
)

// outdatedFunction is the Function of a stored result that marks a live Secret's value as derived from a password which has been rotated since.
//
// The apply that would update that value may fail first, or may never write it, as with a create-only Secret.
// The value then differs from the stored one, and without the mark would pass for a newer rotation.
const outdatedFunction = "outdated"

// outdated returns the mark for one text, in one key of a Secret.
func outdated(secret *object.Object, path []string, live string) object.Generated {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{secret.GetName(), path[len(path)-1], live}))
	return object.Generated{Function: outdatedFunction, Values: []string{fmt.Sprintf("%x", digest)}}
}

func hasMark(results []object.Generated, mark object.Generated) bool {
	return slices.ContainsFunc(results, func(g object.Generated) bool {
		return g.Function == mark.Function && slices.Equal(g.Values, mark.Values)
	})
}

// A sighting is a random result as a live Secret has it.
type sighting struct {
	place
	key   key
	value string
}

// markOutdated marks each live value whose password has lost to that of another place.
func (s *solver) markOutdated() {
	for _, e := range s.sightings {
		if e.value != s.candidates[e.key].values[0] {
			_, live := s.earlierTexts(e.place)
			s.outdated = append(s.outdated, outdated(e.object, e.path, live))
		}
	}
}
