package runner

import (
	"cmp"
	"context"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

// A statusJudge says what state each member is in.
type statusJudge struct {
	api         client.API
	policy      guard.Policy
	cluster     *live.Observation
	handling    map[object.ID]planner.Handling
	definitions *observe.Definitions
	children    *observe.Children
	stored      map[object.ID]record.Manifest
}

func (j statusJudge) statusOf(ctx context.Context, m record.Member) run.Member {
	status := run.Member{ID: m.ID, Release: m.Release.String(), State: run.MemberReady}
	current, handling := j.cluster.Objects[m.ID], j.handling[m.ID]
	// A CRD from a chart's crds folder may be any set's, and newer than this one's copy.
	handling.CreateOnly = handling.CreateOnly || m.OnDelete == annotations.InChartCRDs
	switch {
	case j.cluster.Errors[m.ID] != nil:
		status.State, status.Reason = run.MemberUnknown, j.cluster.Errors[m.ID].Error()
	case current == nil && m.Completed:
		status.Reason = "completed, and was removed by its TTL"
	case current == nil:
		status.State = run.MemberMissing
	case !handling.CreateOnly && j.policy.NotOwnedReason(current, record.Sets{}) != "":
		status.State, status.Reason = run.MemberTaken, "is no longer this set's"
	default:
		if !handling.CreateOnly && m.Digest != "" {
			drifted, fields := change.DriftOf(m, j.stored[m.ID], j.policy.Set, handling, current)
			status.Drifted = drifted
			for _, f := range fields {
				status.Edits = append(status.Edits, run.EditedField{Path: f.Path, Manager: f.Manager, Change: string(f.Change)})
			}
		}
		if current.Terminating() {
			status.State, status.Reason = run.MemberInProgress, "is being deleted"
		} else if current.Content != nil && !handling.NoWait {
			status.State, status.Reason = j.readinessOf(ctx, m, handling, current)
		}
	}
	return status
}

func (j statusJudge) readinessOf(ctx context.Context, m record.Member, handling planner.Handling, current *live.Object) (state run.MemberState, reason string) {
	verdict, kind := objectops.Judge(ctx, j.definitions, handling, current), current.GroupVersionKind()
	subject := current
	isFinal := verdict.State == readiness.Ready && (verdict.Reason != "" || handling.Ready != nil)
	if !kinds.BuiltIn(kind.GroupKind()) && !children.CannotHave(kind.GroupKind()) && !isFinal && current.Content.Object["status"] != nil {
		family, _ := j.children.Of(ctx, current, children.Change{Image: m.AwaitedImage})
		subject = cmp.Or(family.Pending, family.Busy, current)
		verdict = objectops.WithChildren(verdict, family, func(busy *live.Object) bool { return diagnose.NotReady(ctx, j.api, busy).Severity == diagnose.Looping })
	}
	switch {
	case verdict.State == readiness.Ready:
		return run.MemberState(verdict.State), verdict.Reason
	case verdict.State == readiness.Silent && readiness.Expected(kind, j.definitions.Of(ctx, kind.GroupKind())) != readiness.NoStatus:
		return run.MemberUnverified, verdict.Reason
	case verdict.State == readiness.Silent:
		return run.MemberReady, ""
	}
	found := diagnose.NotReady(ctx, j.api, subject)
	if verdict.Stuck || found.Severity == diagnose.Looping { // a workload that breaks after its rollout has no deadline to pass
		verdict.State = readiness.Failed
	}
	if found.Cause != "" {
		verdict.Reason += "; " + found.Cause
	}
	return run.MemberState(verdict.State), verdict.Reason
}
