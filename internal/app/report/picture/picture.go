// Package picture draws a plan as DOT, Mermaid, SVG or an HTML page, and a run
// as a timeline.
//
// Every format shows the same drawing: the plan, cut down to a focus, with
// implied edges folded and like objects stacked once it is large. A picture
// holds IDs, sources, actions and reasons, and nothing else of an object.
package picture

import (
	"context"
	"fmt"
	"io"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Options say what to draw, and how. The zero value draws the whole plan as DOT.
type Options struct {
	// Format is dot, mermaid, svg or html.
	Format string
	// Focus, unless zero, limits the picture to this object, all that it waits
	// for and all that waits for it.
	Focus object.ID
	// Group is empty, namespace or source.
	Group string
	// AllEdges draws every object and edge by itself, however large the plan.
	AllEdges bool
	// Cycles are drawn in red, and never folded.
	Cycles [][]planner.Edge
	Title  string
	// Deleting says that the plan is a delete's, which the picture then tells its reader.
	Deleting bool
}

var formats = map[string]func(io.Writer, *drawing) error{
	"":        writeDOT,
	"dot":     writeDOT,
	"mermaid": writeMermaid,
	"svg":     writeSVG,
	"html":    writeHTML,
}

// Write draws a plan. With bad options it writes nothing.
func Write(ctx context.Context, w io.Writer, plan *planner.Plan, o Options) error {
	write, known := formats[o.Format]
	if !known {
		return fmt.Errorf("unknown picture format %q: use dot, mermaid, svg or html", o.Format)
	}
	d, err := draw(plan, o)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return write(w, d)
}
