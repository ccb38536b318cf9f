package binaries

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// A Minor is a version of Kubernetes with no patch number: 29 stands for 1.29.
type Minor uint

// The oldest and newest versions that can be installed.
const (
	Oldest Minor = 21
	Newest Minor = 34
)

// patches gives the release that is installed for a version. Both sources have each of them.
var patches = map[Minor]uint{21: 2, 22: 4, 23: 6, 24: 3, 25: 3, 29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3}

func (m Minor) String() string { return fmt.Sprintf("1.%d", uint(m)) }

func (m Minor) release() string { return fmt.Sprintf("%s.%d", m, patches[m]) }

// ParseMinor reads a version as people and clusters write it: 1.29, or v1.29.4-gke.100.
func ParseMinor(text string) (Minor, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 || parsed.Minor() == 0 {
		return 0, fmt.Errorf("%q is not a version of Kubernetes, such as %s", text, Newest)
	}
	return Minor(parsed.Minor()), nil
}

// Installable returns the versions that can be installed, oldest first.
func Installable() []Minor { return slices.Sorted(maps.Keys(patches)) }

// nearest returns the closest version that can be installed. Of two it takes the newer,
// which serves no API that m has removed.
func (m Minor) nearest() Minor {
	distance := func(other Minor) Minor { return max(m, other) - min(m, other) }
	return slices.MinFunc(Installable(), func(a, b Minor) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b, a))
	})
}

// minorOf asks a server, which answers "Kubernetes v1.29.4".
func minorOf(ctx context.Context, program string) (Minor, error) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return 0, fmt.Errorf("%s --version: %w", program, err)
	}
	minor, err := ParseMinor(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
	if err != nil {
		return 0, fmt.Errorf("%s --version: %w", program, err)
	}
	return minor, nil
}
