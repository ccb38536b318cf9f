package picture

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"kdag.dev/kdag/internal/app/report/reference"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// pageData is what assets/model.js reads. Objects and edges are referred to by their positions.
type pageData struct {
	Deleting bool         `json:"deleting"`
	Objects  []pageObject `json:"objects"`
	Edges    []pageEdge   `json:"edges"`
	Cycles   [][]int      `json:"cycles"`
	Views    []pageView   `json:"views"`
	// Spellings has the ways to type each kind.
	Spellings map[string][]string `json:"spellings"`
	// Focus is the ID of the object that the picture was cut down to.
	Focus string `json:"focus,omitempty"`
}

type pageObject struct {
	ID     string         `json:"id"`
	Short  string         `json:"short"`
	Name   string         `json:"name"`
	Label  string         `json:"label"`
	Group  string         `json:"group"`
	Kind   string         `json:"kind"`
	Space  string         `json:"namespace"`
	Level  int            `json:"level"`
	Action planner.Action `json:"action"`
	Reason string         `json:"reason"`
	Source string         `json:"source"`
	// Release is the name of the object's release, if it has one.
	Release string `json:"release,omitempty"`
}

type pageEdge struct {
	From   int            `json:"from"`
	To     int            `json:"to"`
	Holds  planner.Moment `json:"holds"`
	Until  planner.Moment `json:"until"`
	Rule   string         `json:"rule"`
	Hard   bool           `json:"hard"`
	Loop   bool           `json:"loop"`
	Reason string         `json:"reason"`
	Source string         `json:"source"`
}

func newPageData(v division, edgeAt map[planner.Edge]int) pageData {
	d := v.whole
	data := pageData{Deleting: d.options.Deleting, Cycles: [][]int{}, Spellings: map[string][]string{}}
	if d.options.Focus != (object.ID{}) {
		data.Focus = text(d.options.Focus.String())
	}
	data.Objects = each(d.steps, func(s planner.Step) pageObject {
		kind := text(cmp.Or(s.ID.Kind, "group"))
		if data.Spellings[kind] == nil {
			data.Spellings[kind] = spellings(kind)
		}
		return pageObject{
			ID: text(s.ID.String()), Short: text(s.ID.Short()),
			Name: text(s.ID.Name), Label: clip(s.ID.Name), Group: text(s.ID.Group), Kind: kind, Space: text(s.ID.Namespace),
			Level: s.Level, Action: s.Action, Reason: text(s.Reason), Source: place(sourceOf(s)), Release: text(releaseName(s)),
		}
	})
	references := reference.NewIndex(d.steps)
	data.Edges = each(d.edges, func(e planner.Edge) pageEdge {
		return pageEdge{
			From: v.position[e.From], To: v.position[e.To], Holds: e.Holds, Until: e.Until,
			Rule: text(e.Rule), Hard: e.Hard, Loop: d.inLoop[e], Reason: text(e.Reason), Source: place(references.SourceOf(e)),
		}
	})
	outOfFocus := func(e planner.Edge) bool { _, drawn := edgeAt[e]; return !drawn }
	for _, loop := range d.options.Cycles {
		if len(loop) > 0 && !slices.ContainsFunc(loop, outOfFocus) {
			data.Cycles = append(data.Cycles, each(loop, func(e planner.Edge) int { return edgeAt[e] }))
		}
	}
	return data
}

func releaseName(s planner.Step) string {
	if !inRelease(s) {
		return ""
	}
	return s.Object.Release.Name
}

// shortNames are offered to the selector, which knows the kind of each.
var shortNames = strings.Fields("cj cm crd crds deploy ds hpa ing netpol ns pdb po pv pvc quota rs sa sc sts svc")

// spellings lists a kind as the command line takes it: singular, plural and short.
func spellings(kind string) []string {
	id := object.ID{Kind: kind}
	plural, singular := meta.UnsafeGuessKindToResource(id.GroupKind().WithVersion(""))
	short := slices.DeleteFunc(slices.Clone(shortNames), func(name string) bool { return !selector.KindMatches(name, id) })
	return append(short, singular.Resource, plural.Resource)
}

// place gives file:line, or nothing for what is written nowhere.
func place(source object.Source) string {
	if source.File == "" {
		return ""
	}
	return text(source.String())
}
