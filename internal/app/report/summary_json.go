package report

import (
	"io"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

type summaryLine struct {
	Time         time.Time              `json:"time"`
	Type         string                 `json:"type"`
	Verb         string                 `json:"verb"`
	Context      string                 `json:"context"`
	Server       string                 `json:"server"`
	OK           bool                   `json:"ok"`
	Interrupted  bool                   `json:"interrupted"`
	Seconds      float64                `json:"seconds"`
	Total        int                    `json:"total"`
	States       map[executor.State]int `json:"states"`
	Actions      map[planner.Action]int `json:"actions"`
	Objects      []outcomeJSON          `json:"objects"`
	Warnings     []string               `json:"warnings"`
	CriticalPath []linkJSON             `json:"criticalPath"`
	Notes        map[string]string      `json:"notes,omitempty"`
	Rollback     *rollbackJSON          `json:"rollback,omitempty"`
}

type rollbackJSON struct {
	Revision int          `json:"revision"`
	OK       bool         `json:"ok"`
	Error    string       `json:"error,omitempty"`
	Summary  *summaryLine `json:"summary,omitempty"`
}

type outcomeJSON struct {
	ID          object.ID      `json:"id"`
	Level       int            `json:"level"`
	Source      string         `json:"source"`
	Action      planner.Action `json:"action"`
	State       executor.State `json:"state"`
	Hook        string         `json:"hook,omitempty"`
	Message     string         `json:"message,omitempty"`
	Details     []string       `json:"details,omitempty"`
	Cause       string         `json:"cause,omitempty"`
	OtherCauses []object.ID    `json:"otherCauses,omitempty"`
}

type linkJSON struct {
	ID      object.ID `json:"id"`
	Seconds float64   `json:"seconds"`
}

// JSONSummary writes the last line of a stream of events. It lists only the
// objects that there is more to say of, since each had an event of its own.
func JSONSummary(w io.Writer, result *executor.Result, info RunInfo) error {
	line := summaryOf(result, info)
	if b := result.Rollback; b != nil {
		line.Rollback = &rollbackJSON{Revision: b.Revision, OK: b.Err == nil}
		info.Verb = "rollback"
		if b.Result != nil {
			line.Rollback.Summary = new(summaryOf(b.Result, info))
		}
		if b.Err != nil {
			line.Rollback.Error = b.Err.Error()
		}
	}
	return writeLine(w, line)
}

func summaryOf(result *executor.Result, info RunInfo) summaryLine {
	t := tallyOf(result)
	line := summaryLine{
		Time: result.Started.Add(result.Elapsed).UTC(), Type: "summary",
		Verb: info.Verb, Context: info.Context, Server: info.Server,
		OK: succeeded(result, info), Interrupted: info.Interrupted, Seconds: seconds(result.Elapsed),
		Total: len(result.Outcomes), States: t.states, Actions: t.actions,
		Objects: []outcomeJSON{}, Warnings: append([]string{}, result.Warnings...), CriticalPath: []linkJSON{},
	}
	for _, o := range result.Outcomes {
		if o.Message == "" && (o.State == executor.Ready || o.State == executor.Gone) {
			continue
		}
		line.Objects = append(line.Objects, outcomeJSON{
			ID: o.ID, Level: o.Level, Source: position(o.Source), Action: o.Action, State: o.State,
			Hook: o.Hook, Message: o.Message, Details: o.Details, Cause: optionalID(o.Cause), OtherCauses: o.OtherCauses,
		})
	}
	for _, link := range result.CriticalPath {
		line.CriticalPath = append(line.CriticalPath, linkJSON{ID: link.ID, Seconds: seconds(link.Took)})
	}
	line.Notes = map[string]string{}
	for _, notes := range result.Notes {
		line.Notes[notes.Release] = notes.Text
	}
	return line
}
