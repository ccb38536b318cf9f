package picture_test

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// This file holds what a user does in a tab, and sees there.

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
}

// settle waits until the page has answered what was done to it, and drawn that.
func (b *tab) settle() {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool]("new Promise(done => setTimeout(() => requestAnimationFrame(() => setTimeout(done, 0, true))))", chromedp.EvalAwaitPromise))
}

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, height, chromedp.EmulateTouch))
	b.settle()
}

func (b *tab) search(words string) {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector("#search").focus(), true`)
	b.paste(words)
}

// paste puts text into the field that has the focus, all at once.
func (b *tab) paste(text string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		b.t.Fatal(err)
	}
	b.settle()
}

// press sends keys to whatever has the focus.
func (b *tab) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		if key[0] < '!' || key[0] > '~' {
			run(b, chromedp.KeyEvent(key))
		} else if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}); err != nil {
			// KeyEvent would type the character even where the page has claimed its key.
			b.t.Fatal(err)
		}
		b.settle()
	}
}

func (b *tab) click(selector string) {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector(%q).scrollIntoView({block: "nearest"}), true`, selector)
	run(b, chromedp.MouseClickXY(b.bounds(selector).middle()))
	b.settle()
}

func (b *tab) doubleClick(selector string) {
	b.t.Helper()
	x, y := b.bounds(selector).middle()
	for clicks := 1; clicks <= 2; clicks++ {
		run(b, chromedp.MouseClickXY(x, y, chromedp.ClickCount(clicks)))
		b.settle()
	}
}

// follow goes to a fragment, as a link from elsewhere does.
func (b *tab) follow(fragment string) {
	b.t.Helper()
	evaluate[string](b, "location.hash = %q", fragment)
	b.settle()
}

func (b *tab) drag(fromX, fromY, toX, toY float64) {
	b.t.Helper()
	run(b, chromedp.MouseEvent(chromedp.MousePressed, fromX, fromY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	run(b, chromedp.MouseEvent(chromedp.MouseMoved, (fromX+toX)/2, (fromY+toY)/2, chromedp.ButtonLeft))
	run(b, chromedp.MouseEvent(chromedp.MouseMoved, toX, toY, chromedp.ButtonLeft))
	run(b, chromedp.MouseEvent(chromedp.MouseReleased, toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.settle()
}

// pinch moves two fingers, on either side of a point, from one distance apart to another.
func (b *tab) pinch(x, y, from, to float64) {
	b.t.Helper()
	fingers := func(apart float64) []*input.TouchPoint {
		return []*input.TouchPoint{{X: x - apart/2, Y: y, ID: new(1.0)}, {X: x + apart/2, Y: y, ID: new(2.0)}}
	}
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: fingers(from)},
		{Type: "touchMove", TouchPoints: fingers(to)},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch); err != nil {
			b.t.Fatal(err)
		}
	}
	b.settle()
}

func (b *tab) back() {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`new Promise(done => { addEventListener("popstate", () => done(true)); history.back() })`, chromedp.EvalAwaitPromise))
	b.settle()
}

// text gives the text of every match, with a line for each.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(evaluate[[]string](b, "[...document.querySelectorAll(%q)].map(e => e.textContent)", selector), "\n")
}

// shown gives an element's text as it is laid out, without what is hidden.
func (b *tab) shown(selector string) string {
	b.t.Helper()
	return evaluate[string](b, "document.querySelector(%q).innerText", selector)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, "document.querySelectorAll(%q).length", selector)
}

type bounds struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func (r bounds) middle() (x, y float64) { return r.X + r.Width/2, r.Y + r.Height/2 }

func (b *tab) bounds(selector string) bounds {
	b.t.Helper()
	return evaluate[bounds](b, "document.querySelector(%q).getBoundingClientRect().toJSON()", selector)
}

// wantInSight checks that the middle of something drawn is on the canvas.
func (b *tab) wantInSight(selector string) {
	b.t.Helper()
	canvas := b.bounds("#canvas")
	if x, y := b.bounds(selector).middle(); x < canvas.X || x > canvas.X+canvas.Width || y < canvas.Y || y > canvas.Y+canvas.Height {
		b.t.Errorf("%s is at (%.0f, %.0f), off the canvas at %v", selector, x, y, canvas)
	}
}

// wantInPanel checks that all of an element is in the part of the panel that is on the screen.
func (b *tab) wantInPanel(selector string) {
	b.t.Helper()
	if panel, at := b.bounds("#panel"), b.bounds(selector); at.Y < panel.Y-1 || at.Y+at.Height > panel.Y+panel.Height+1 {
		b.t.Errorf("%s is at %v, outside the panel at %v", selector, at, panel)
	}
}

func (b *tab) wantNoSidewaysScroll() {
	b.t.Helper()
	if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		b.t.Errorf("the page is %d px wider than the screen", over)
	}
}

//go:embed testdata/illegible.js
var findIllegible string

func (b *tab) wantLegible() {
	b.t.Helper()
	if faults := evaluate[[]string](b, "%s", findIllegible); len(faults) > 0 {
		b.t.Errorf("%d texts are hard to read, such as %q", len(faults), faults[:min(len(faults), 5)])
	}
}
