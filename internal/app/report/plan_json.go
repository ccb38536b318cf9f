package report

import (
	"kdag.dev/kdag/internal/app/report/reference"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

type planDocument struct {
	Objects   []objectJSON           `json:"objects"`
	Edges     []edgeJSON             `json:"edges"`
	Findings  []findingJSON          `json:"findings"`
	Releases  []object.ReleaseChange `json:"releases,omitempty"`
	OnFailure *planDocument          `json:"onFailure,omitempty"`
}

type objectJSON struct {
	ID      object.ID      `json:"id"`
	Level   int            `json:"level"`
	Source  string         `json:"source"`
	Release string         `json:"release,omitempty"`
	Action  planner.Action `json:"action"`
	Reason  string         `json:"reason,omitempty"`
	Adopts  bool           `json:"adopts,omitempty"`
	Hook    string         `json:"hook,omitempty"`
	Diff    string         `json:"diff,omitempty"`
}

type edgeJSON struct {
	From   object.ID      `json:"from"`
	To     object.ID      `json:"to"`
	Holds  planner.Moment `json:"holds"`
	Until  planner.Moment `json:"until"`
	Rule   string         `json:"rule"`
	Hard   bool           `json:"hard"`
	Reason string         `json:"reason"`
	Source string         `json:"source,omitempty"`
}

type findingJSON struct {
	Severity planner.Severity `json:"severity"`
	Code     string           `json:"code"`
	Object   string           `json:"object"`
	Message  string           `json:"message"`
	Source   string           `json:"source,omitempty"`
	Remedy   string           `json:"remedy,omitempty"`
}

func planDocumentOf(plan *planner.Plan) planDocument {
	d := planDocument{
		Objects:  make([]objectJSON, 0, len(plan.Steps)),
		Edges:    make([]edgeJSON, 0, len(plan.Edges)),
		Findings: findingsJSON(plan.Findings),
		Releases: plan.Releases,
	}
	for _, s := range objectsOf(plan) {
		obj := objectJSON{ID: s.ID, Level: s.Level, Action: s.Action, Reason: s.Reason, Adopts: s.Adopts, Diff: s.Diff}
		if s.Object != nil {
			obj.Source = position(s.Object.Source)
			if release := s.Object.Release; release != nil {
				obj.Release = release.Name
			}
		}
		if s.Handling.Hook != nil {
			obj.Hook = s.Handling.Hook.Phase
		}
		d.Objects = append(d.Objects, obj)
	}
	references := reference.NewIndex(plan.Steps)
	for _, e := range plan.Edges {
		d.Edges = append(d.Edges, edgeJSON{
			From: e.From, To: e.To, Holds: e.Holds, Until: e.Until,
			Rule: e.Rule, Hard: e.Hard, Reason: e.Reason, Source: position(references.SourceOf(e)),
		})
	}
	if plan.OnFailure != nil {
		d.OnFailure = new(planDocumentOf(plan.OnFailure))
	}
	return d
}

func findingsJSON(findings []planner.Finding) []findingJSON {
	list := make([]findingJSON, 0, len(findings))
	for _, f := range findings {
		list = append(list, findingJSON{
			Severity: f.Severity, Code: f.Code, Object: optionalID(f.Object),
			Message: f.Message, Source: position(f.Source), Remedy: f.Remedy,
		})
	}
	return list
}
