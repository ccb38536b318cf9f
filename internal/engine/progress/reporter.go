// Package progress passes the engine's events, outcomes, plans and errors to its
// caller. It is the one place that hides Secret values in them.
package progress

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// A Reporter passes on what one run says. It is safe for concurrent use.
type Reporter struct {
	// Hider may be given more values at any time.
	Hider *redact.Hider
	// OnEvent may be nil.
	OnEvent func(run.Event)
	// Learn, which may be nil, gives Hider the values that cost requests to read.
	// It is called once, before the first text from the cluster leaves.
	Learn func()

	learned sync.Once
	// emitting makes the calls of OnEvent one at a time, and guards nothing else.
	emitting sync.Mutex

	mu       sync.Mutex
	warnings []string
	warned   map[string]bool
}

// WithSink returns a Reporter that hides the same values, and whose events and warnings go elsewhere.
func (r *Reporter) WithSink(onEvent func(run.Event)) *Reporter {
	return &Reporter{Hider: r.Hider, OnEvent: onEvent, Learn: r.loadSecrets}
}

// Emit sends an event that is no warning.
func (r *Reporter) Emit(e run.Event) {
	if r.OnEvent == nil {
		return
	}
	if e.Reason == run.ReasonMissing || e.Reason == run.ReasonBackend || e.Reason == run.ReasonNoStatus {
		e.Message = r.Hider.HideLong(e.Message)
	} else {
		e.Message = r.message(e.State, e.Message)
	}
	e.Details = r.redactEach(e.Details)
	r.send(e)
}

func (r *Reporter) send(e run.Event) {
	if r.OnEvent != nil {
		r.emitting.Lock()
		defer r.emitting.Unlock()
		e.Time = time.Now()
		r.OnEvent(e)
	}
}

// Warn says something in kdag's own words, once.
func (r *Reporter) Warn(about object.ID, format string, args ...any) {
	r.warn(about, r.Hider.HideLong(fmt.Sprintf(format, args...)))
}

// WarnQuoting is Warn, followed by text from the cluster.
func (r *Reporter) WarnQuoting(about object.ID, lead, quoted string) {
	r.warn(about, r.Hider.HideLong(lead)+": "+r.Redact(quoted))
}

func (r *Reporter) warn(about object.ID, message string) {
	r.mu.Lock()
	news := !r.warned[message]
	if r.warned == nil {
		r.warned = map[string]bool{}
	}
	r.warned[message] = true
	if news {
		r.warnings = append(r.warnings, message)
	}
	r.mu.Unlock()
	if news {
		r.send(run.Event{Type: run.Warned, ID: about, Message: message})
	}
}

// Result returns a run's result, with the warnings added and Secret values hidden.
func (r *Reporter) Result(result run.Result) run.Result {
	result.Outcomes = slices.Clone(result.Outcomes)
	for i := range result.Outcomes {
		o := &result.Outcomes[i]
		o.Message, o.Details = r.message(o.State, o.Message), r.redactEach(o.Details)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	result.Warnings = slices.Clone(r.warnings)
	return result
}
