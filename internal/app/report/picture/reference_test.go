package picture_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/planner"
)

const referencesFile = "testdata/references.yaml"

// markedLines gives the place of each FROM>TO in the file's comments.
func markedLines(t *testing.T) map[string]string {
	t.Helper()
	content, err := os.ReadFile(referencesFile)
	if err != nil {
		t.Fatal(err)
	}
	marked, mark := map[string]string{}, regexp.MustCompile(`\w+[a-z]>\w+`)
	for i, line := range strings.Split(string(content), "\n") {
		for _, kinds := range mark.FindAllString(line, -1) {
			marked[kinds] = fmt.Sprintf("%s:%d", referencesFile, i+1)
		}
	}
	return marked
}

// edgeSources reads the source of each edge, by FROM>TO, from the data of a plan's page.
func edgeSources(t *testing.T, plan *planner.Plan) map[string]string {
	t.Helper()
	_, rest, _ := strings.Cut(drawn(t, plan, picture.Options{Format: "html"}), `type="application/json">`)
	var data struct {
		Objects []struct{ Kind string }
		Edges   []struct {
			From, To int
			Source   string
		}
	}
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&data); err != nil {
		t.Fatal(err)
	}
	sources := map[string]string{}
	for _, e := range data.Edges {
		sources[data.Objects[e.From].Kind+">"+data.Objects[e.To].Kind] = e.Source
	}
	return sources
}

func TestAnInferredEdgeHasTheLineOfItsReference(t *testing.T) {
	install, _ := planOf(t, referencesFile)
	marked, applying, deleting := markedLines(t), edgeSources(t, install), edgeSources(t, removalOf(t, install))
	for kinds, want := range marked {
		if applying[kinds] != want {
			t.Errorf("%s is at %q, want %s", kinds, applying[kinds], want)
		}
	}
	for _, kinds := range [][2]string{{"Deployment", "ServiceAccount"}, {"Widget", "CustomResourceDefinition"}} {
		if got, want := deleting[kinds[1]+">"+kinds[0]], marked[kinds[0]+">"+kinds[1]]; got != want {
			t.Errorf("in a delete, the edge of %v is at %q, want %s", kinds, got, want)
		}
	}
}

func TestLongASourceCanBeSelectedAndCopied(t *testing.T) {
	long.Test(t)
	page, want := pageOf(t, referencesFile), markedLines(t)["RoleBinding>Role"]
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.search("rolebinding/web")
		tab.click("#panel .card a")
		const edge = "#panel .edge.soft"
		evaluate[bool](tab, "document.querySelector(%q).scrollIntoView(), true", edge)
		at := tab.bounds(edge + " code")
		_, y := at.middle()
		tab.drag(at.X+1, y, at.X+at.Width-1, y)
		wantAll(t, evaluate[string](tab, "getSelection().toString()"), want)
		wantAll(t, tab.text("#panel > p"), "RoleBinding")

		evaluate[bool](tab, "navigator.clipboard.writeText = async (text) => { window.copied = text }, true")
		tab.click(edge + " button")
		wantAll(t, evaluate[string](tab, "window.copied"), want)
		wantAll(t, tab.text(edge+" button"), "Copied")
		run(tab, chromedp.Evaluate[bool](fmt.Sprintf(`new Promise(done => {
			const poll = () => document.querySelector(%q).textContent === "Copy" ? done(true) : setTimeout(poll, 50);
			poll();
		})`, edge+" button"), chromedp.EvalAwaitPromise))
	})
}
