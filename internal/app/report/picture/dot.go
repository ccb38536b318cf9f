package picture

import (
	"fmt"
	"io"
	"strings"

	"kdag.dev/kdag/graph"
)

// A dotNode is a box, or without one the heading of a level.
type dotNode struct {
	box   *box
	level int
}

func writeDOT(w io.Writer, d *drawing) error {
	var g graph.Graph[dotNode, *arrow]
	for _, b := range d.boxes {
		g.AddNode(dotNode{b, b.level})
	}
	for _, a := range d.arrows {
		g.AddEdge(dotNode{a.from, a.from.level}, dotNode{a.to, a.to.level}, a)
	}
	// A chain of headings keeps levels in order even where no arrow joins them.
	levels := d.levels()
	for i := 1; i < len(levels); i++ {
		g.AddEdge(dotNode{level: levels[i]}, dotNode{level: levels[i-1]}, nil)
	}
	return g.WriteDOT(w, graph.Style[dotNode, *arrow]{
		Graph: graph.Attributes{
			"label": dotCaption(d), "labelloc": "t", "labeljust": "l",
			"rankdir": "RL", "newrank": "true", "nodesep": "0.2", "ranksep": "0.4", "pad": "0.2",
			"fontname": "Helvetica", "fontsize": "12", "fontcolor": ink,
			"style": "rounded,filled", "fillcolor": groupPaper, "pencolor": groupRule,
		},
		NodeDefaults: graph.Attributes{"shape": "box", "style": "rounded,filled", "fontname": "Helvetica", "fontsize": "11", "fontcolor": ink},
		EdgeDefaults: graph.Attributes{"color": faintInk, "fontname": "Helvetica", "fontsize": "9", "fontcolor": faintInk, "arrowsize": "0.7"},
		Node:         dotNode.attributes,
		Edge:         func(e graph.Edge[dotNode, *arrow]) graph.Attributes { return dotArrow(e.Label) },
		Rank:         func(n dotNode) int { return n.level },
		Cluster: func(n dotNode) string {
			if n.box == nil {
				return ""
			}
			return n.box.group
		},
	})
}

func dotCaption(d *drawing) string {
	key := each(d.legend(), func(entry legendEntry) string { return entry.look + ": " + entry.meaning })
	colours := each(d.tints(), func(t tint) string { return t.look + " box: " + t.meaning })
	return strings.TrimSpace(strings.Join([]string{d.title, d.summary(), strings.Join(key, " · "), strings.Join(colours, " · ")}, "\n"))
}

func (n dotNode) attributes() graph.Attributes {
	b := n.box
	if b == nil {
		return graph.Attributes{"label": fmt.Sprintf("level %d", n.level), "shape": "plaintext", "style": "", "fontcolor": faintInk}
	}
	attributes := graph.Attributes{"label": strings.Join(b.lines(), "\n"), "tooltip": b.tip(), "fillcolor": b.tint().fill, "color": b.tint().border}
	if len(b.members) > 1 {
		attributes["shape"], attributes["style"] = "box3d", "filled"
	}
	if b.emphasized() {
		attributes["penwidth"] = "2.5"
	}
	return attributes
}

func dotArrow(a *arrow) graph.Attributes {
	if a == nil {
		return graph.Attributes{"style": "invis", "weight": "100"}
	}
	attributes := graph.Attributes{"label": a.label(), "tooltip": a.tip()}
	if colour := a.stroke.colour(); colour != faintInk {
		attributes["color"], attributes["fontcolor"] = colour, colour
	}
	if a.stroke.soft {
		attributes["style"] = "dashed"
	}
	if a.stroke.readiness {
		attributes["arrowhead"] = "empty"
	}
	if a.stroke.loop {
		attributes["penwidth"] = "2"
	}
	// Graphviz can fail on a cluster with a label that takes room within a rank.
	if a.from.level == a.to.level && (a.from.group != "" || a.to.group != "") {
		attributes["xlabel"] = a.label()
		delete(attributes, "label")
	}
	// Readiness may rest on a later level, which must not turn the ranks round.
	if a.from.level < a.to.level {
		attributes["constraint"] = "false"
	}
	return attributes
}
