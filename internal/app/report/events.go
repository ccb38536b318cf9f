package report

import (
	"io"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/planner"
)

type eventLine struct {
	Time    time.Time      `json:"time"`
	Type    run.EventType  `json:"type"`
	ID      string         `json:"id,omitempty"`
	Action  planner.Action `json:"action,omitempty"`
	State   executor.State `json:"state,omitempty"`
	Reason  run.Reason     `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	Details []string       `json:"details,omitempty"`
	Level   *int           `json:"level,omitempty"`
	Done    int            `json:"done"`
	Total   int            `json:"total"`
}

// JSONEvents prints each event as one line of JSON.
func JSONEvents(w io.Writer) Progress { return &jsonEvents{out: spool{w: w}} }

type jsonEvents struct {
	out     spool
	tracker Tracker
	running bool
}

func (j *jsonEvents) Plan(plan *planner.Plan) {
	j.tracker.Plan(plan)
	j.running = true
}

func (j *jsonEvents) Event(e executor.Event) {
	j.tracker.Event(e)
	line := eventLine{
		Time: e.Time.UTC(), Type: e.Type, ID: optionalID(e.ID), Action: e.Action, State: e.State,
		Reason: e.Reason, Message: e.Message, Details: e.Details, Done: j.tracker.Done, Total: j.tracker.Total,
	}
	if level, known := j.tracker.Level(e.ID); known {
		line.Level = &level
	}
	_ = writeLine(&j.out, line) // A spool takes every write.
	if !j.running {
		// The caller may prompt or exit next.
		j.out.flush()
	}
}

func (j *jsonEvents) Close() { j.out.flush() }
