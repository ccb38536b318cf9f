// Package saved is the stored form of a plan. Its types are a file format: a field may be added, and none may change.
package saved

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Plan is an input, the options of its run, the actions that were approved, and what they were worked out from.
type Plan struct {
	Time     time.Time `json:"time"`
	Deleting bool      `json:"deleting,omitempty"`
	Options  Options   `json:"options"`
	Basis    Basis     `json:"basis"`

	Objects  []record.Manifest `json:"objects"`
	Releases []*object.Release `json:"releases,omitempty"`
	// HiddenParts has the Hidden values of all the releases.
	HiddenParts []string `json:"hiddenParts,omitempty"`

	// HasSideSteps is false in a plan whose Steps omit the side steps. The run then makes any side step that it needs.
	HasSideSteps   bool                   `json:"hasSideSteps,omitempty"`
	Steps          []Step                 `json:"steps"`
	Edges          []Edge                 `json:"edges,omitempty"`
	Findings       []Finding              `json:"findings,omitempty"`
	ReleaseChanges []object.ReleaseChange `json:"releaseChanges,omitempty"`
	// Lookups has each that a chart made, with a digest of its answer.
	Lookups []Lookup `json:"lookups,omitempty"`
	// Losses are the UIDs of all that the run may remove.
	Losses []types.UID `json:"losses,omitempty"`
}

// Options are those that bear on what a run does.
type Options struct {
	Name            string        `json:"name,omitempty"`
	Namespace       string        `json:"namespace"`
	Hooks           string        `json:"hooks,omitempty"`
	Order           string        `json:"order,omitempty"`
	Only            []string      `json:"only,omitempty"`
	DeleteData      bool          `json:"deleteData,omitempty"`
	DeleteForeign   bool          `json:"deleteForeign,omitempty"`
	Adopt           bool          `json:"adopt,omitempty"`
	CreateNamespace bool          `json:"createNamespace,omitempty"`
	ForceConflicts  bool          `json:"forceConflicts,omitempty"`
	NoPrune         bool          `json:"noPrune,omitempty"`
	MaxPrune        *int          `json:"maxPrune,omitempty"`
	History         int           `json:"history"`
	Timeout         time.Duration `json:"timeout,omitempty"`
	Hidden          []string      `json:"hidden,omitempty"`
	Message         string        `json:"message,omitempty"`
	Commit          string        `json:"commit,omitempty"`

	ChangeEnvironment bool              `json:"changeEnvironment,omitempty"`
	ResetValues       bool              `json:"resetValues,omitempty"`
	Selection         *object.Selection `json:"selection,omitempty"`
}

// A Lookup is a question of a chart's, with a digest of the cluster's answer.
type Lookup struct {
	object.Lookup
	Digest string `json:"digest"`
}

// A Step is one object's action. Its texts hold no Secret value.
type Step struct {
	ID     object.ID `json:"id"`
	Level  int       `json:"level"`
	Action string    `json:"action"`
	Reason string    `json:"reason,omitempty"`
	Diff   string    `json:"diff,omitempty"`
	Hook   string    `json:"hook,omitempty"`
	Source Source    `json:"source,omitzero"`
	// Adopts is as in [planner.Step].
	Adopts bool `json:"adopts,omitempty"`
	// HookChanged is as in [planner.Hook].
	HookChanged bool `json:"hookChanged,omitempty"`
	// Side is set on a write that another step needs, to an object that is not in the input.
	Side bool `json:"side,omitempty"`
	// Release is NAMESPACE/NAME.
	Release record.ReleaseRef `json:"release,omitzero"`
}

// A Source is a place in the input.
type Source struct {
	record.Origin
	Line int `json:"line,omitempty"`
}

func sourceOf(s object.Source) Source { return Source{record.OriginOf(s), s.Line} }

func (s Source) source() object.Source {
	source := s.Source()
	source.Line = s.Line
	return source
}

// An Edge is kept only to be shown.
type Edge struct {
	From   object.ID `json:"from"`
	To     object.ID `json:"to"`
	Holds  string    `json:"holds,omitempty"`
	Until  string    `json:"until,omitempty"`
	Rule   string    `json:"rule"`
	Hard   bool      `json:"hard,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Source Source    `json:"source,omitzero"`
}

// A Finding is one that the plan had.
type Finding struct {
	Severity string    `json:"severity"`
	Code     string    `json:"code"`
	Object   object.ID `json:"object,omitzero"`
	Source   Source    `json:"source,omitzero"`
	Message  string    `json:"message"`
	Remedy   string    `json:"remedy,omitempty"`
}

// SetInput stores objects, and each of their releases once.
func (p *Plan) SetInput(objects []*object.Object) {
	for _, o := range objects {
		p.Objects = append(p.Objects, record.ManifestOf(o))
		if o.Release != nil && !slices.Contains(p.Releases, o.Release) {
			p.Releases, p.HiddenParts = append(p.Releases, o.Release), append(p.HiddenParts, o.Release.Hidden...)
			for lookup, digest := range o.Release.Answers {
				p.Lookups = append(p.Lookups, Lookup{lookup, digest})
			}
		}
	}
}

// Input is the reverse of SetInput.
func (p *Plan) Input() []*object.Object {
	for _, release := range p.Releases {
		release.Hidden = p.HiddenParts
	}
	objects := make([]*object.Object, len(p.Objects))
	for i, m := range p.Objects {
		m.Release.To = p.release(m.Release)
		objects[i] = m.Object()
	}
	return objects
}

func (p *Plan) release(ref record.ReleaseRef) *object.Release {
	if i := slices.IndexFunc(p.Releases, func(r *object.Release) bool { return r.String() == ref.String() }); i >= 0 {
		return p.Releases[i]
	}
	return ref.To
}

// SetActions stores a previewed plan.
func (p *Plan) SetActions(plan *planner.Plan) {
	p.HasSideSteps, p.ReleaseChanges = true, plan.Releases
	for _, s := range plan.Steps {
		step := Step{ID: s.ID, Level: s.Level, Action: string(s.Action), Reason: s.Reason, Diff: s.Diff, Adopts: s.Adopts}
		step.Side = s.Object == nil && acts(step) && !s.Action.Removes()
		if s.Object != nil {
			step.Source, step.Release.To = sourceOf(s.Object.Source), s.Object.Release
		}
		if s.Handling.Hook != nil {
			step.Hook, step.HookChanged = s.Handling.Hook.Phase, s.Handling.Hook.Changed
		}
		p.Steps = append(p.Steps, step)
	}
	for _, e := range plan.Edges {
		p.Edges = append(p.Edges, Edge{e.From, e.To, string(e.Holds), string(e.Until), e.Rule, e.Hard, e.Reason, sourceOf(e.Source)})
	}
	for _, f := range plan.Findings {
		p.Findings = append(p.Findings, Finding{string(f.Severity), f.Code, f.Object, sourceOf(f.Source), f.Message, f.Remedy})
	}
}

// Actions is the reverse of SetActions. Its objects have no content.
func (p *Plan) Actions() *planner.Plan {
	plan := &planner.Plan{Releases: p.ReleaseChanges}
	for _, s := range p.Steps {
		step := planner.Step{ID: s.ID, Level: s.Level, Action: planner.Action(s.Action), Reason: s.Reason, Diff: s.Diff, Adopts: s.Adopts}
		if s.Source != (Source{}) || s.Release.To != nil {
			step.Object = &object.Object{ID: s.ID, Source: s.Source.source()}
		}
		if s.Release.To != nil {
			step.Object.Release = record.SummaryOf(p.release(s.Release), "").Header()
		}
		if s.Hook != "" {
			step.Handling.Hook = &planner.Hook{Phase: s.Hook, Changed: s.HookChanged}
		}
		plan.Steps = append(plan.Steps, step)
	}
	for _, e := range p.Edges {
		plan.Edges = append(plan.Edges, planner.Edge{From: e.From, To: e.To, Holds: planner.Moment(e.Holds), Until: planner.Moment(e.Until),
			Rule: e.Rule, Hard: e.Hard, Reason: e.Reason, Source: e.Source.source()})
	}
	for _, f := range p.Findings {
		plan.Findings = append(plan.Findings, planner.Finding{Severity: planner.Severity(f.Severity), Code: f.Code, Object: f.Object,
			Source: f.Source.source(), Message: f.Message, Remedy: f.Remedy})
	}
	return plan
}

// OptionsOf picks the options that a plan settles.
func OptionsOf(o run.Options, history int) Options {
	return Options{Name: o.Name, Namespace: o.Namespace, Hooks: string(o.Hooks), Order: string(o.Order), Only: o.Only,
		DeleteData: o.DeleteData, DeleteForeign: o.DeleteForeign, Adopt: o.Adopt, CreateNamespace: o.CreateNamespace, ForceConflicts: o.ForceConflicts,
		NoPrune: o.NoPrune, MaxPrune: o.MaxPrune, History: history, Timeout: o.Timeout, Hidden: o.Hidden, Message: o.Message, Commit: o.Commit,
		ChangeEnvironment: o.ChangeEnvironment, ResetValues: o.ResetValues, Selection: o.Selection}
}

// Over returns a run's options with all that the plan has settled.
func (s Options) Over(o run.Options) run.Options {
	o.Name, o.Namespace, o.Hooks, o.Order, o.Only = s.Name, s.Namespace, planner.Hooks(s.Hooks), planner.Order(s.Order), s.Only
	o.DeleteData, o.DeleteForeign, o.Adopt, o.CreateNamespace, o.ForceConflicts = s.DeleteData, s.DeleteForeign, s.Adopt, s.CreateNamespace, s.ForceConflicts
	o.NoPrune, o.MaxPrune, o.History, o.Hidden, o.Commit, o.Review = s.NoPrune, s.MaxPrune, &s.History, s.Hidden, s.Commit, nil
	o.Timeout, o.Message, o.ChangeEnvironment = cmp.Or(o.Timeout, s.Timeout), cmp.Or(o.Message, s.Message), s.ChangeEnvironment
	o.ResetValues, o.Selection = s.ResetValues, s.Selection
	return o
}
