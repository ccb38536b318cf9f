package picture_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/planner"
)

const (
	mlPipeline        = "object=apps/namespaces/kubeflow/Deployment/ml-pipeline"
	kubeflowNamespace = "object=/Namespace/kubeflow"
)

func TestLongTheNeighboursOfASelectionAreInView(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.follow(mlPipeline)
		lit := tab.count(".boxes > .lit")
		if lit < 5 {
			t.Fatalf("only %d boxes are lit", lit)
		}
		canvas, all := tab.bounds("#canvas"), tab.bounds(".boxes")
		if canvas.Width > 400 {
			for i := range lit {
				tab.wantInSight(fmt.Sprintf(".boxes > :nth-child(%d of .lit)", i+1))
			}
		} else if all.X < 0 || all.X+all.Width > canvas.Width || all.Height > float64(80*lit) {
			// A phone has no room for nine legible boxes.
			t.Errorf("the boxes take up %v, want one column with no gaps on the canvas at %v", all, canvas)
		}
		tab.wantLegible()
		wantAll(t, tab.shown("main"), "Neighbours only")

		tab.click("#zoom-fit")
		wantNone(t, tab.shown("main"), "Neighbours only")
		tab.wantInSight(".boxes > :not(.lit)")
	})
}

func TestLongNoEdgeIsDrawnOverAName(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	// This counts the points of the selection's edges that are in a box, and those where the edge is on top.
	const crossings = `(() => {
		const onTop = [...document.querySelectorAll(".unfolded path")].flatMap((path) => [0.2, 0.35, 0.5, 0.65, 0.8].flatMap((share) => {
			const { x, y } = path.getPointAtLength(share * path.getTotalLength()).matrixTransform(path.getScreenCTM());
			const layers = document.elementsFromPoint(x, y);
			return layers.some((e) => e.matches(".face")) ? [layers[0].matches("path")] : [];
		}));
		return [onTop.length, onTop.filter(Boolean).length];
	})()`
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.follow(kubeflowNamespace)
		if got := evaluate[[2]int](tab, "%s", crossings); got[1] > 0 {
			t.Errorf("edges are over a box at %d points", got[1])
		}
		tab.wantLegible()
		tab.click("#zoom-fit")
		if got := evaluate[[2]int](tab, "%s", crossings); got[0] == 0 || got[1] > 0 {
			t.Errorf("with every box in its place, edges meet a box at %d points and are on top at %d", got[0], got[1])
		}
	})
}

func TestLongBothCountsOfEdgesAreAtTheTop(t *testing.T) {
	long.Test(t)
	plan := padded(planner.Plan{Steps: []planner.Step{step("hub", 1), step("last", 2)}}, 32)
	plan.Edges = []planner.Edge{edge("last", "hub", planner.Start, planner.Ready)}
	for _, s := range plan.Steps[2:] {
		plan.Edges = append(plan.Edges, edge("hub", s.ID.Name, planner.Start, planner.Ready))
	}
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(drawn(t, plan, picture.Options{Format: "html"}))
		tab.click("#panel .card a")
		wantAll(t, tab.text(".counts button"), "Waits for (30)\nWaited for by (1)")
		tab.wantInPanel(".counts")
		tab.click(".counts button:last-child")
		tab.wantInPanel("#panel section:last-child .card a")
		tab.wantInPanel(".counts")
	})
}

func TestLongAStackThatNamesOneNeighbourOpensIt(t *testing.T) {
	long.Test(t)
	plan := padded(planner.Plan{Steps: []planner.Step{step("web", 1)}, Edges: []planner.Edge{edge("web", "filler-50", planner.Start, planner.Ready)}}, 90)
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(drawn(t, plan, picture.Options{Format: "html"}))
		tab.click("#panel .card a")
		tab.click(boxNamed("89 ×"))
		wantAll(t, tab.text("#panel h3"), "filler-50")
	})
}

func TestLongTheWholeGraphKeepsTheSelection(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.follow(mlPipeline)
		tab.click("#views a:nth-child(2)")
		wantAll(t, tab.text("#views [aria-current], #panel h3"), "Whole graph\nml-pipeline")
		tab.wantInSight(".boxes .chosen")
	})
}

func TestLongASearchSaysThatItsMatchesAreElsewhere(t *testing.T) {
	long.Test(t)
	page := drawn(t, kubeflow(t), picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.follow("view=namespace+cert-manager")
		tab.search("deploy/ml-pipeline")
		wantAll(t, tab.shown(".notice"), "No match is in cert-manager")
		if tab.count(".dimmed") > 0 {
			t.Error("the drawing is dimmed, with nothing lit")
		}
	})
}

func TestLongADoubleClickSelects(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.click("#zoom-fit")
		tab.doubleClick(widget)
		wantAll(t, tab.text("#panel h3"), "first")
	})
}

func TestLongALinkToWhatIsGoneSaysSo(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.follow("object=<img src=gone>")
		wantAll(t, tab.shown(".notice"), "This graph does not have <img src=gone>")
		tab.press(kb.Escape)
		wantNone(t, tab.text("#panel"), "does not have")
	})
}
