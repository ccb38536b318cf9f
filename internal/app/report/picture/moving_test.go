package picture_test

import (
	"math"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"kdag.dev/kdag/internal/testing/long"
)

const widget = ".boxes > :last-child"

func TestLongAClickZoomsToTheBox(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.wantLegible()
		tab.wantInSight(`.boxes > [tabindex="0"]`)
		for range 2 { // the second time it is selected already
			tab.click("#zoom-fit")
			tab.click("#zoom-out")
			tab.click(widget)
			wantAll(t, tab.text("#panel"), "Waits for (3)", "admission · soft · holds apply until ready")
			tab.wantInSight(widget)
			tab.wantLegible()
		}
		if spilt := evaluate[int](tab, `[...document.querySelectorAll(".boxes text")].filter(text =>
			text.getBoundingClientRect().right > text.parentNode.querySelector(".face").getBoundingClientRect().right).length`); spilt > 0 {
			t.Errorf("%d lines spill out of their boxes", spilt)
		}
	})
}

func TestLongDragPinchAndResize(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.click("#zoom-fit")
		tab.click(widget)
		before := tab.bounds(widget)
		tab.drag(300, 150, 200, 150)
		if moved := tab.bounds(widget).X - before.X; math.Abs(moved+100) > 1 {
			t.Errorf("a drag of -100 moved the graph by %.0f", moved)
		}
		tab.pinch(200, 200, 80, 160)
		if grown := tab.bounds(widget).Width / before.Width; math.Abs(grown-2) > 0.05 {
			t.Errorf("a pinch to twice the size made a box %.2f times as wide", grown)
		}
		wantAll(t, tab.text("#panel"), "Waits for (3)")

		tab.click("#zoom-fit")
		tab.resize(900, 500)
		if scene, canvas := tab.bounds("#scene"), tab.bounds("#canvas"); scene.Width > canvas.Width || scene.Width < 0.9*canvas.Width {
			t.Errorf("after a resize the graph is %.0f wide, on a canvas of %.0f", scene.Width, canvas.Width)
		}
	})
}

func TestLongTheKeyboardAlone(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.press("/", kb.ArrowDown, kb.ArrowDown)
		wantAll(t, tab.text(".card:nth-of-type(2) :focus"), "level 0")
		tab.press(kb.Enter, kb.ArrowDown)
		wantAll(t, tab.text("#panel h2"), "Waited for by")
		wantAll(t, tab.text(".card :focus"), "level")

		tab.open(page)
		tab.press(kb.Tab)
		tab.wantInSight(".boxes :focus")
		start := tab.text(".boxes :focus")
		tab.press(kb.ArrowRight)
		beside := tab.text(".boxes :focus")
		tab.press(kb.ArrowUp)
		above := tab.text(".boxes :focus")
		tab.press(kb.ArrowDown, kb.ArrowDown)
		if start == beside || above == tab.text(".boxes :focus") {
			t.Error("the arrow keys do not move between boxes")
		}
		tab.press(kb.ArrowRight, kb.ArrowRight, kb.ArrowRight, kb.ArrowRight)
		tab.wantInSight(".boxes :focus")
		tab.press(kb.Enter)
		wantAll(t, tab.text(".chosen:focus"), "first")

		before := tab.bounds(widget)
		tab.press("+")
		if after := tab.bounds(widget); after.Width <= before.Width {
			t.Errorf("+ took a box from %.0f to %.0f wide", before.Width, after.Width)
		}
	})
}

func TestLongTheLegendExplainsWhatIsDrawn(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		if tab.count("#legend[open]") == 0 {
			tab.click("#legend summary")
		}
		wantAll(t, tab.shown("#legend"), "hard: required", "soft: a precaution", "workload", "Namespace or CRD")
		tab.wantLegible()
		tab.wantNoSidewaysScroll()
	})
}

func TestLongTheLegendKeepsPanAndZoom(t *testing.T) {
	long.Test(t)
	page := pageOf(t, "testdata/webhook-chain.yaml")
	onEachScreen(t, func(t *testing.T, tab *tab) {
		tab.open(page)
		tab.click("#zoom-in")
		tab.drag(300, 200, 200, 220)
		before := tab.bounds(widget)
		tab.click("#legend summary")
		if after := tab.bounds(widget); after != before {
			t.Errorf("the legend moved a box from %v to %v", before, after)
		}
	})
}
