// Package live shows a run on a terminal, in a few lines that redraw in place.
//
// It only writes. The terminal stays in cooked mode and nothing is read from
// it or from stdin, so Ctrl-C is an ordinary signal for the caller to handle.
package live

import (
	"fmt"
	"io"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/planner"
)

const (
	refresh = 100 * time.Millisecond
	// linesPerFrame keeps a flood of lines from freezing the view.
	linesPerFrame = 200
)

// A Terminal is an open file that is one.
type Terminal interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// New prints the run's heading, and draws from Plan until Close, which clears
// the view. Warnings and failures stay above it, and with Verbose all events do.
func New(terminal Terminal, info report.RunInfo) report.Progress {
	if info.Quiet {
		return report.Lines(terminal, info)
	}
	v := &view{terminal: terminal, info: info, above: &scrollback{terminal: terminal}, closing: make(chan struct{})}
	logged := info
	logged.Quiet = !info.Verbose
	if logged.Quiet {
		fmt.Fprintln(terminal, stylesFor(info.Color).strong.Render(info.Heading()))
	}
	v.log = report.Lines(v.above, logged)
	return v
}

type view struct {
	terminal Terminal
	info     report.RunInfo
	log      report.Progress
	above    *scrollback

	closing   chan struct{}
	closeOnce sync.Once
	drawing   sync.WaitGroup

	// mu is shared with the goroutine that draws. It is never held during a write.
	mu      sync.Mutex
	tracker report.Tracker
}

func (v *view) Plan(plan *planner.Plan) {
	v.tracker.Plan(plan)
	v.log.Plan(plan)
	v.above.hold()
	program := tea.NewProgram(model{styles: stylesFor(v.info.Color)},
		tea.WithOutput(v.terminal), tea.WithInput(nil), tea.WithoutSignalHandler(), tea.WithFPS(20))
	ended := make(chan struct{})
	v.drawing.Go(func() {
		defer close(ended)
		// A terminal that cannot be drawn on is no reason to stop a run, and its lines still get printed.
		_, _ = program.Run()
		// Whatever comes next starts on a clean line, even after the echo of ^C.
		fmt.Fprint(v.terminal, "\r\x1b[K")
		v.above.release()
	})
	v.drawing.Go(func() { v.feed(program, ended) })
}

func (v *view) Event(e executor.Event) {
	v.mu.Lock()
	v.tracker.Event(e)
	v.mu.Unlock()
	v.log.Event(e)
}

func (v *view) Close() {
	v.closeOnce.Do(func() {
		v.log.Close()
		close(v.closing)
		v.drawing.Wait()
	})
}

// feed sends frames at a fixed rate, so that the cost of drawing does not grow with that of events.
func (v *view) feed(program *tea.Program, ended <-chan struct{}) {
	started := time.Now()
	ticker := time.NewTicker(refresh)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return
		case <-v.closing:
			program.Send(finished{})
			return
		case <-ticker.C:
		}
		program.Send(v.frame(started))
		for _, line := range v.above.take(linesPerFrame) {
			program.Send(tea.Println(line)())
		}
	}
}

func (v *view) frame(started time.Time) frame {
	v.mu.Lock()
	defer v.mu.Unlock()
	return frameOf(&v.tracker, started, time.Now())
}
