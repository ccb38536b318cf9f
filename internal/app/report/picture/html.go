package picture

import (
	"io"

	"kdag.dev/kdag/planner"
)

var graphScripts = []string{"dom.js", "model.js", "address.js", "search.js", "viewport.js",
	"gestures.js", "box.js", "gather.js", "scene.js", "cards.js", "panel.js", "keyboard.js", "graph.js"}

// A graphPage is a figure for each view, and for its script every object and edge, folded or not.
type graphPage struct {
	frame
	Figures []*figure
	Data    pageData
}

// A pageView says what the boxes and arrows of one figure stand for. The page opens with the first.
type pageView struct {
	// Key names the view in the page's address.
	Key     string `json:"key"`
	Name    string `json:"name"`
	Caption string `json:"caption"`
	// Sort is what a part is, such as a release or a namespace. Other views have none.
	Sort  string    `json:"sort,omitempty"`
	Boxes []pageBox `json:"boxes"`
	// Arrows has the edges of each arrow. A folded edge is in none.
	Arrows [][]int `json:"arrows"`
}

type pageBox struct {
	Objects []int `json:"objects"`
	// Opens is the key of the part that the box stands for, if it does.
	Opens string `json:"opens,omitempty"`
}

func writeHTML(w io.Writer, d *drawing) error {
	f, err := newFrame(d.pageTitle(), []string{"page.css", "graph.css", "scene.css", "panel.css"}, graphScripts)
	if err != nil {
		return err
	}
	v := divide(d)
	edgeAt := make(map[planner.Edge]int, len(d.edges))
	for i, e := range d.edges {
		edgeAt[e] = i
	}
	page := graphPage{frame: f, Data: newPageData(v, edgeAt)}
	add := func(shown *drawing, view pageView) {
		view.Boxes, view.Arrows = make([]pageBox, len(shown.boxes)), make([][]int, len(shown.arrows))
		for i, b := range shown.boxes {
			view.Boxes[i].Objects = each(b.members, func(s planner.Step) int { return v.position[s.ID] })
			if b.whole != nil {
				view.Boxes[i].Opens = text(b.whole.key())
			}
		}
		for i, a := range shown.arrows {
			view.Arrows[i] = each(a.edges, func(e planner.Edge) int { return edgeAt[e] })
		}
		page.Figures, page.Data.Views = append(page.Figures, newFigure(shown)), append(page.Data.Views, view)
	}
	if len(v.parts) > 0 {
		overview, caption := v.drawOverview()
		add(overview, pageView{Key: "overview", Name: "Overview", Caption: caption})
	}
	for _, p := range v.parts {
		add(v.drawPart(p), pageView{Key: text(p.key()), Name: text(p.name), Caption: p.caption(), Sort: text(p.sort)})
	}
	add(d, pageView{Key: "all", Name: "Whole graph", Caption: d.summary()})
	return render(w, "graph.html.tmpl", page)
}

// each maps a list. The result is never nil, so that in JSON it is a list too.
func each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}
