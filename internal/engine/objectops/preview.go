package objectops

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"kdag.dev/kdag/internal/model/fieldowner"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/diff"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/planner"
)

// A Previewer finds out, with dry runs, what an apply would do to each object.
type Previewer struct {
	*Sender
	Replacer *Replacer
	// Diff asks for each step's Diff too.
	Diff bool
}

// Preview refines a step's action. It returns what the server, or the guard, would refuse.
func (p *Previewer) Preview(ctx context.Context, step *planner.Step) error {
	cluster := p.Changes.Cluster
	if err := cluster.Errors[step.ID]; err != nil {
		return err
	}
	r, unserved := p.Request(ctx, step)
	current := cluster.Objects[step.ID]
	switch r.Choose(step, p.Changes.Policy.Members[r.ID], r.digest, current) {
	case change.Skip:
		step.Action = planner.ActionUnchanged
		if r.Resumes != "" {
			step.Reason = "is still running from the last try, and is waited for"
		}
		return nil
	case change.Relabel:
		step.Action, step.Reason = planner.ActionUpdate, "gets the set's label, and is otherwise left as it is"
		step.Adopts = true
		return nil
	case change.Create:
		step.Action = planner.ActionCreate
		return p.previewCreate(ctx, r, unserved == nil && current == nil)
	case change.Recreate:
		if _, kept, err := p.Replacer.Permit(ctx, current); kept == "" {
			step.Action = planner.ActionReplace
			if step.Handling.Hook == nil {
				step.Reason = "has failed, and runs again"
			}
			return err
		} else if err := mustBeRecreated(current, kept); err != nil {
			return err
		}
	case change.Update:
	}
	step.Action = planner.ActionUpdate
	if unserved != nil {
		return unserved
	}
	return p.previewUpdate(ctx, r)
}

// Choice says what an apply would do to a step's object, as it was observed.
func (p *Previewer) Choice(ctx context.Context, step *planner.Step) change.Choice {
	r, _ := p.Request(ctx, step) // the body is good even if its kind is not served
	return r.Choose(step, p.Changes.Policy.Members[r.ID], r.digest, p.Changes.Cluster.Objects[step.ID])
}

// Try returns what the server or the guard would refuse of a create or an update. It takes one request if all is well.
func (p *Previewer) Try(ctx context.Context, step planner.Step) error {
	r, err := p.Request(ctx, &step)
	current := p.Changes.Cluster.Objects[step.ID]
	if err != nil || current.Terminating() {
		return nil //nolint:nilerr // the run may bring the kind
	}
	_, err = p.send(ctx, r, current, true)
	switch {
	case err == nil, apierrors.IsNotFound(err), apierr.TemporaryRefusal(err), apierr.Allocated(err) && r.Freed:
		return nil
	case current == nil || !apierr.RefusesContent(err):
		return err
	}
	return p.Preview(ctx, &step) // a whole update or a replacement may get past it
}

// previewCreate shows the manifest, which has none of the server's defaults. The server is asked only whether it would take it.
func (p *Previewer) previewCreate(ctx context.Context, r *ApplyRequest, askServer bool) (err error) {
	former := r.Replaces
	if former != nil {
		r.Step.Reason = "takes the place of " + former.Name
	}
	if !p.Diff {
		return nil
	}
	if askServer {
		_, err = p.send(ctx, r, nil, true)
	}
	var before map[string]any
	if former != nil {
		if whole, _ := p.API.Get(ctx, r.Ref.At(former.Namespace, former.Name), client.Whole); whole != nil {
			before, _ = fieldowner.WithoutDefaults(whole, whole)
		}
	}
	r.Step.Diff = p.Reporter.Diff(r.ID, before, r.Body)
	// Its namespace may be yet to come, and what it needs may be held by an object that gives it up first.
	if apierrors.IsNotFound(err) || apierr.TemporaryRefusal(err) || apierr.Allocated(err) && r.Freed {
		return nil
	}
	return err
}

func (p *Previewer) previewUpdate(ctx context.Context, r *ApplyRequest) error {
	var current, reply *live.Object
	var err error
	// A controller that writes between the requests would show as a change of ours.
	for try, raced := 0, true; try < 3 && raced; try++ {
		current, err = p.API.Get(ctx, r.Ref, client.Whole)
		if err != nil || current == nil {
			return err
		}
		reply, err = p.previewApply(ctx, r, current)
		raced = apierrors.IsConflict(err) || reply != nil && reply.ResourceVersion != current.ResourceVersion
	}
	before, after := current.Content.Object, diff.Overlay(current.Content.Object, r.Body)
	if reply != nil {
		after = reply.Content.Object
		if reflect.DeepEqual(diff.Comparable(before), diff.Comparable(after)) {
			r.Step.Action, r.Step.Reason = planner.ActionUnchanged, ""
			return nil
		}
		r.Step.Adopts = err == nil && onlyJoinsSet(current, reply)
	}
	if apierr.Allocated(err) && r.Freed {
		err = nil
	}
	if !p.Diff {
		return err
	}
	if reply != nil {
		set, willBeSet := fieldowner.WithoutDefaults(current, reply)
		r.Step.Diff = p.Reporter.Diff(r.ID, set, willBeSet)
	}
	if r.Step.Diff == "" {
		r.Step.Diff = p.Reporter.Diff(r.ID, before, after)
	}
	if r.Step.Diff == "" && err == nil {
		r.Step.Reason = cmp.Or(r.Step.Reason, "gets the set's label")
	}
	return err
}

// previewApply returns the object as the apply would leave it, or nil if it would be replaced.
func (p *Previewer) previewApply(ctx context.Context, r *ApplyRequest, current *live.Object) (*live.Object, error) {
	reply, err := p.send(ctx, r, current, true)
	if err == nil {
		reply, err = p.withoutAbandoned(ctx, r, current, reply)
	}
	if r.takeover != nil {
		if replicas, held := r.HeldReplicas(r.Step, r.takeover); held {
			r.Step.Reason = fmt.Sprintf("passes to its autoscaler with the %d replicas that it has", replicas)
		}
	}
	found, err := p.obstacleOf(ctx, r, reply, err)
	switch {
	case found == nil || err != nil:
		return reply, err
	case found.update != nil:
		r.Step.Reason = p.Reporter.Redact(found.explain(r))
		return found.update.result, nil
	case p.settlesFor(r, reply, found):
		return reply, nil
	}
	if err := p.checkReplaceable(ctx, p.Replacer, r, current, found.cause); err != nil {
		return nil, err
	}
	r.Step.Action, r.Step.Reason = planner.ActionReplace, "an immutable field has changed: "+p.Reporter.Redact(found.cause)
	if change.KeepsPods(r.Step.Object, current) {
		r.Step.Reason = "keeps its pods; " + r.Step.Reason
	}
	return nil, p.growClaims(ctx, r, true)
}

// withoutAbandoned shows the fields that go after a takeover, which a
// dry run cannot do. A second one puts back those that are defaults.
func (p *Previewer) withoutAbandoned(ctx context.Context, r *ApplyRequest, current, reply *live.Object) (*live.Object, error) {
	takeover := r.takeover
	if len(current.ManagedFields) == 0 {
		takeover = p.intent(r, r.Body).TakeOver(reply)
	}
	if !takeover.Needed {
		return reply, nil
	}
	body, err := json.Marshal(takeover.Abandoned(reply))
	if err != nil {
		return nil, err
	}
	return p.API.Update(ctx, r.Ref, client.Write{Body: body, DryRun: true, Reply: client.Whole})
}
