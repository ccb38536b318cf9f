package input

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/graph"
	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A need is a release that another needs, with the entry of needs that leads to it.
type need struct {
	release *object.Release
	source  object.Source
}

// settleNeeds fills in each release's Needs. One on a release with no objects passes to that release's own.
func (c *checker) settleNeeds(objects []*object.Object) {
	byName := map[string]*object.Release{}
	var names []string
	for _, release := range c.releases {
		byName[release.String()], names = release, append(names, release.String())
	}
	var g graph.Graph[*object.Release, unit.Need]
	needed, leftOut := map[*object.Release][]need{}, map[string]unit.Kind{}
	for _, u := range c.input.Units {
		if u.Kind.LeftOut() {
			leftOut[u.Release.String()] = max(leftOut[u.Release.String()], u.Kind)
		}
	}
	for _, u := range c.input.Units {
		for _, n := range u.Needs {
			switch from, to := byName[u.Release.String()], byName[n.Release]; {
			case to != nil && from != nil:
				g.AddEdge(from, to, n)
				needed[from] = append(needed[from], need{to, n.Source})
			case from == nil, leftOut[n.Release] == unit.Absent, leftOut[n.Release] == unit.Disabled:
			case leftOut[n.Release] == unit.Unselected:
				addNeed(from, n.Release, n.Source)
			default:
				c.Refuse(n.Source, fmt.Sprintf("%s needs %s, and there is no such release%s", from.Name, n.Release, suggestRelease(n.Release, names)))
			}
		}
	}
	if cycles := g.Cycles(); len(cycles) > 0 {
		for _, cycle := range cycles {
			steps := []string{cycle[0].From.String()}
			for _, e := range cycle {
				steps = append(steps, e.To.String())
			}
			c.Refuse(cycle[0].Label.Source, "the needs make a cycle: "+strings.Join(steps, " needs "))
		}
		return
	}
	hasObjects := map[*object.Release]bool{}
	for _, o := range objects {
		hasObjects[o.Release] = true
	}
	for _, release := range c.releases {
		seen := map[*object.Release]bool{}
		for queue := slices.Clone(needed[release]); len(queue) > 0; queue = queue[1:] {
			switch to, source := queue[0].release, queue[0].source; {
			case seen[to]:
			case hasObjects[to]:
				addNeed(release, to.String(), source)
			default:
				for _, passed := range needed[to] {
					queue = append(queue, need{passed.release, source})
				}
			}
			seen[queue[0].release] = true
		}
	}
}

func addNeed(release *object.Release, needed string, source object.Source) {
	if release.NeedSources == nil {
		release.NeedSources = map[string]object.Source{}
	}
	release.Needs, release.NeedSources[needed] = append(release.Needs, needed), source
}

// suggestRelease knows the usual slip: a need in another namespace must name it.
func suggestRelease(wanted string, names []string) string {
	_, name, _ := strings.Cut(wanted, "/")
	if i := slices.IndexFunc(names, func(known string) bool { return strings.HasSuffix(known, "/"+name) }); i >= 0 {
		return "; did you mean " + names[i] + "?"
	}
	return check.Suggest(wanted, names)
}
