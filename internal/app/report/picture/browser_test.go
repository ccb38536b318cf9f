package picture_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// boxNamed selects the box whose text has some words.
func boxNamed(words string) string { return fmt.Sprintf(".boxes > [aria-label*=%q]", words) }

func TestLongKubeflowOpensAsItsNamespaces(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantAll(t, tab.text(".boxes text"), "istio-system", "cert-manager", "cluster-wide")
		wantNone(t, tab.text(".boxes text"), "Deployment", "release")
		tab.wantLegible()
		tab.wantNoSidewaysScroll()

		tab.click("#zoom-fit")
		tab.click(boxNamed(": cert-manager"))
		wantAll(t, tab.text(".boxes text"), "Deployment · cert-manager", "cert-manager-cainjector")
		wantAll(t, tab.text("#panel h2"), "Objects (14)")
		tab.wantLegible()

		tab.click("#views a:nth-child(2)")
		wantAll(t, tab.text("#caption"), "611 objects", "like objects stacked")
		tab.wantLegible()
	})
}

func TestLongALargeGraphOfChartsOpensAsItsReleases(t *testing.T) {
	long.Test(t)
	plan := padded(planner.Plan{Edges: []planner.Edge{edge("filler-1", "filler-0", planner.Start, planner.Ready)}}, 90)
	for i, s := range plan.Steps {
		plan.Steps[i].Object = &manifest.Object{ID: s.ID, Release: &manifest.Release{Name: []string{"db", "web", "cache"}[i%3]}}
		plan.Steps[i].Level = i % 3
	}
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(drawn(t, plan, picture.Options{Format: "html"}))
		if db, web := tab.bounds(boxNamed(": db")), tab.bounds(boxNamed(": web")); db.X >= web.X || tab.count(".arrows path") != 1 {
			t.Error("web should stand to the right of db, with one arrow to it")
		}
		tab.click(boxNamed("release · 30 objects: web"))
		wantAll(t, tab.text(".boxes text"), "30 × ConfigMap", "ConfigMap · release db\nfiller-0")
		tab.press(kb.Escape)
		wantAll(t, tab.text("#views [aria-current]"), "Overview")
	})
}

func TestLongSearchOpensTheObjectThatWasNamed(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	const manager, service = "apps/namespaces/cert-manager/Deployment/cert-manager", "/namespaces/istio-system/Service/istiod"
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		for typed, want := range map[string]string{
			"cert-manager/deployment/cert-manager": manager,
			"Deployments.apps/cert-manager":        manager,
			"svc/istiod":                           service,
			"istiod svc":                           service,
		} {
			tab.press("/")
			tab.paste(typed)
			tab.press(kb.Enter)
			if got, _, _ := strings.Cut(tab.text("#panel code"), "\n"); got != want {
				t.Errorf("%q opened %q, want %q", typed, got, want)
			}
			tab.wantInSight(".boxes .chosen")
		}
		tab.search("svc/nothing")
		wantAll(t, tab.text("#panel"), "Matches (0)")
	})
}

func TestLongBackAndReloadKeepThePlace(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.press("/", "g", "u", "a") // one entry in the history, for all three letters
		matches := tab.text("#panel")
		tab.click("#panel .card:last-child a")
		first := tab.text("#panel")
		tab.click("#panel .card a")
		second := tab.text("#panel")
		wantAll(t, run(tab, chromedp.Location()), "#object=")

		run(tab, chromedp.Reload())
		wantAll(t, tab.text("#panel"), second)
		tab.wantInSight(".boxes .chosen")
		tab.back()
		wantAll(t, tab.text("#panel"), first)
		tab.back()
		wantAll(t, tab.text("#panel"), "Matches", matches)
		tab.back()
		wantAll(t, tab.text("#panel h2"), "Objects")

		evaluate[string](tab, "location.hash = %q", "view=gone&object=%zz&stack=x&cycle=9")
		tab.settle()
		wantAll(t, tab.text("#panel h2"), "Objects")
	})
}

func TestLongStacksNameTheNeighboursOfTheSelection(t *testing.T) {
	long.Test(t)
	twice := edge("web", "filler-70", planner.Start, planner.Applied)
	twice.Rule = "another"
	page := drawn(t, padded(planner.Plan{Steps: []planner.Step{step("web", 1)}, Edges: []planner.Edge{
		edge("web", "filler-50", planner.Start, planner.Ready), edge("web", "filler-70", planner.Start, planner.Ready), twice,
	}}, 90), picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		stack := boxNamed("89 ×") + " text"
		usual := tab.text(stack)
		tab.click("#panel .card a")
		wantAll(t, tab.text(stack), "filler-50\nfiller-70")
		wantNone(t, tab.text(stack), "filler-1", "more")
		wantAll(t, tab.text("#panel h2"), "Waits for (2)")

		tab.click("#panel .card:last-child a")
		wantAll(t, tab.text("#panel h2"), "Waited for by (1)")
		if edges := tab.count("#panel .edge"); edges != 2 {
			t.Errorf("the one card has %d edges, want 2", edges)
		}
		tab.press(kb.Escape)
		wantAll(t, tab.text(stack), usual)
		tab.click("#zoom-fit")
		tab.click(boxNamed("89 ×"))
		wantAll(t, tab.text("#panel h2"), "In this stack (89)")
	})
}

func TestLongEachCycleIsShownByItself(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/cycles.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantAll(t, tab.text(".cycle h2"), "Cycle 1 of 3 (2)\nCycle 2 of 3 (2)\nCycle 3 of 3 (2)")
		if red := tab.count(`.arrows [stroke="#dc2626"]`); red != 6 {
			t.Errorf("%d arrows are red, want 6", red)
		}
		tab.wantLegible()
		tab.click(".cycle:nth-of-type(2) h2 a")
		wantAll(t, tab.text(".boxes .lit text"), "hub", "right")
		wantNone(t, tab.text(".boxes .lit text")+tab.text("#panel"), "left", "ping")
	})
}

func TestLongADeletePageSaysSo(t *testing.T) {
	long.Test(t)
	install, _ := planOf(t, "testdata/webhook-chain.yaml")
	page := drawn(t, removalOf(t, install), picture.Options{Format: "html", Deleting: true})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantAll(t, tab.shown("body"), "Delete order", "must be gone first")
		tab.click("#panel .card a")
		wantAll(t, tab.text("#panel h2"), "Deleted after", "Deleted before")
	})
}

func TestLongAnEmptyPage(t *testing.T) {
	long.Test(t)
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(drawn(t, &planner.Plan{}, picture.Options{Format: "html"}))
		tab.click("#zoom-fit")
		tab.click("#zoom-in")
		wantAll(t, tab.text("#panel"), "Objects (0)")
	})
}

// The other tests prove nothing by their quiet unless a page can break it.
func TestLongTabHearsAPageThatIsNotQuiet(t *testing.T) {
	long.Test(t)
	tab := newTab(t)
	tab.open(`<img src="absent.png"><script>throw new Error("broken")</script>`)
	tab.mu.Lock()
	defer tab.mu.Unlock()
	wantAll(t, strings.Join(tab.noise, "\n"), "request for file:", "broken")
}

// BenchmarkKubeflowPage times a load, up to the frame that shows the result of a first search.
func BenchmarkKubeflowPage(b *testing.B) {
	page := drawn(b, kubeflow(b), picture.Options{Format: "html"})
	tab := newTab(b)
	for b.Loop() {
		tab.open(page)
		tab.search("istiod")
		wantAll(b, tab.text("#panel"), "istiod")
	}
	b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(b.N), "ms-until-usable")
}
