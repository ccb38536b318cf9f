package picture_test

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// hostileNames pairs a name with how it must read in a picture.
var hostileNames = [][2]string{
	{`"]; x -> y ["\N\`, `"]; x -> y ["\N\`},
	{`</script><img src=x>`, `</script><img src=x>`},
	{"<!-- ]]> &amp; #35; '", "<!-- ]]> &amp; #35; '"},
	{"`a` **b** $$c$$ fa:fa-car", "`a` **b** $$c$$ fa:fa-car"},
	{"%%{init: {}}%% direction TB", "%%{init: {}}%% direction TB"},
	{"\x1b[31m\n\u202e\uffff", `\x1b[31m\n\u202e\uffff`},
}

// hostilePlan has a hostile name in every place that a picture shows.
func hostilePlan() (*planner.Plan, picture.Options) {
	plan, options := &planner.Plan{}, picture.Options{Group: "source"}
	for i, pair := range hostileNames {
		name := pair[0]
		id, source := object.ID{Kind: "Role", Name: name}, object.Source{File: name, Line: 1, Base: name}
		plan.Steps = append(plan.Steps, planner.Step{ID: id, Level: i, Action: planner.ActionApply, Reason: name, Object: &object.Object{ID: id, Source: source}})
		if i > 0 {
			plan.Edges = append(plan.Edges, planner.Edge{From: id, To: plan.Steps[i-1].ID, Holds: planner.Start,
				Until: planner.Ready, Rule: name, Reason: name, Source: source})
		}
		options.Title += name
	}
	return plan, options
}

func drawnHostile(t *testing.T, format string) string {
	t.Helper()
	plan, options := hostilePlan()
	options.Format = format
	got := drawn(t, plan, options)
	wantNone(t, got, "\x1b", "\u202e", "\uffff")
	return got
}

func wantHostileNames(t *testing.T, got string) {
	t.Helper()
	for _, pair := range hostileNames {
		wantAll(t, got, pair[1])
	}
}

// textOfSVG fails unless the SVG is well formed.
func textOfSVG(t *testing.T, svg string) string {
	t.Helper()
	var text strings.Builder
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, svg)
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
}

func TestHostileNamesInSVG(t *testing.T) {
	wantHostileNames(t, textOfSVG(t, drawnHostile(t, "svg")))
}

func TestHostileNamesInDOT(t *testing.T) {
	source := drawnHostile(t, "dot")
	wantAll(t, source, `label="Role\n\"]; x -> y [\"\\N\\"`)
	t.Run("drawn by Graphviz", func(t *testing.T) {
		wantHostileNames(t, textOfSVG(t, graphviz(t, source)))
	})
}

func TestHostileNamesInMermaid(t *testing.T) {
	_, body, _ := strings.Cut(drawnHostile(t, "mermaid"), "\nflowchart RL\n")
	wantNone(t, body, "<img", "</", "`", "**", "$$", "fa:", "%%{", "direction TB", "&", `\`)
	wantHostileNames(t, regexp.MustCompile(`#\d+;`).ReplaceAllStringFunc(body, func(entity string) string {
		code, err := strconv.Atoi(strings.Trim(entity, "#;"))
		if err != nil {
			t.Fatal(err)
		}
		return string(rune(code))
	}))
}

func TestHostileNamesInHTML(t *testing.T) {
	page := drawnHostile(t, "html")
	wantNone(t, page, "<img", "<!--")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantHostileNames(t, tab.text("#scene"))
		tab.search("role")
		wantHostileNames(t, tab.text("#panel"))
		tab.click("#panel .card:nth-of-type(2) a")
		wantAll(t, tab.text("#panel"), "</script><img src=x>:1")
	})
}

func TestHostileNamesOfParts(t *testing.T) {
	plan, options := hostilePlan()
	options.Format = "html"
	page := drawn(t, padded(*plan, 100), options)
	wantNone(t, page, "<img", "<!--", "\x1b", "\u202e")
	tab := newTab(t)
	tab.open(page)
	wantHostileNames(t, tab.text("#scene"))
	for i := range hostileNames {
		card := "#panel .card:nth-of-type(" + strconv.Itoa(i+1) + ") a"
		name := evaluate[string](tab, "document.querySelector(%q).firstChild.data", card)
		tab.click(card)
		wantAll(t, tab.text("#views [aria-current]"), name)
		tab.back()
	}
	tab.wantQuiet()
}
