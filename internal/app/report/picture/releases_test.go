package picture_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func TestLongAReleaseListsTheReleasesThatItWaitsFor(t *testing.T) {
	long.Test(t)
	page := drawn(t, platform(t), picture.Options{Format: "html"})
	helmfile, err := os.ReadFile(corpus.Path(t, "platform", "helmfile.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	needsLine := 1 + slices.IndexFunc(strings.Split(string(helmfile), "\n"), func(line string) bool { return strings.Contains(line, "needs: [cert-manager/") })
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		wantAll(t, tab.text("title, h1"), "platform/helmfile.yaml · kdag graph")
		wantAll(t, tab.text("#caption"), "implied arrows folded")
		wantNone(t, tab.text("#panel"), "left goes first")

		tab.click(`#panel a[href$="/ingress-nginx"]`)
		const waitsFor = "#panel section:nth-of-type(1)"
		reasons := func(release string) string {
			return tab.text(fmt.Sprintf(`%s .card:has(> a[href$="/%s"]) .edge`, waitsFor, release))
		}
		wantAll(t, tab.text(waitsFor+" h2"), "Waits for (")
		wantAll(t, reasons("cert-manager"), "needs cert-manager/cert-manager", "this defines its kind", fmt.Sprintf("helmfile.yaml:%dCopy", needsLine))
		wantAll(t, reasons("monitoring"), "needs monitoring/monitoring")
		wantAll(t, reasons("istiod"), "admission · soft")
		tab.wantLegible()
		tab.wantNoSidewaysScroll()
	})
}

func TestLongSearchFindsAReleaseAndItsObjects(t *testing.T) {
	long.Test(t)
	plan := platform(t)
	page := drawn(t, plan, picture.Options{Format: "html"})
	onEachScreen(t, func(t *testing.T, tab *tab) {
		for typed, release := range map[string]string{"release/ingress-nginx": "ingress-nginx", "istio-base": "istio-base"} {
			tab.open(page)
			tab.search(typed)
			matches := tab.text("#panel section:nth-of-type(2)")
			for _, s := range plan.Steps {
				if s.Object != nil && s.Object.Release.Name == release {
					wantAll(t, matches, s.ID.Name)
				}
			}
			wantAll(t, tab.shown("#panel section:nth-of-type(2) .card"), "release "+release)
			tab.press(kb.Enter)
			wantAll(t, tab.text("#views [aria-current]"), release)
		}
	})
}
