package objectops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/exclusive"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/planner"
)

// An obstacle is why an apply did not make an object what its manifest means. The server is asked
// what kind it is, with dry runs: the words of a refusal differ by kind, by version and by operator.
type obstacle struct {
	// cause names the fields.
	cause string
	// update, if it is not nil, gets past it. Otherwise only a new object would.
	update *wholeUpdate
	// accepted is set where the server took the apply, and kept a field.
	accepted bool
	// harmless is set where what it kept is as good as what a new object would get.
	harmless bool
}

// A wholeUpdate is one that has passed as a dry run.
type wholeUpdate struct {
	body   []byte
	result *live.Object
}

// obstacleOf looks into the answer to an apply of an object that exists. It returns nil, nil if all is well.
func (s *Sender) obstacleOf(ctx context.Context, r *ApplyRequest, reply *live.Object, refusal error) (*obstacle, error) {
	switch {
	case refusal == nil:
		return s.keptFields(ctx, r, reply)
	case !apierr.RefusesContent(refusal):
		return nil, refusal
	}
	current, err := s.API.Get(ctx, r.Ref, client.Whole)
	if err != nil || current == nil {
		return nil, cmp.Or(err, refusal)
	}
	// The server checks an object before it looks for one of that name.
	_, asNew := s.tryAsNew(ctx, r, r.Body, current)
	if valid := asNew == nil || apierrors.IsAlreadyExists(asNew) || apierr.OverQuota(asNew); valid {
		asNew = nil
	} else if !apierr.MissingRights(asNew) {
		return nil, invalid(r, current, refusal, asNew)
	}
	update, err := s.findWholeUpdate(ctx, r, current, apierr.Brief(refusal), func(*live.Object) bool { return true })
	if err != nil {
		return nil, err
	}
	if update == nil && (asNew != nil || apierr.Code(refusal) == http.StatusInternalServerError) {
		return nil, refusal
	}
	cause := apierr.Brief(refusal)
	// A StatefulSet's refusal quotes the fields that may change.
	changed := slices.DeleteFunc(payload.ChangedSections(current.Content.Object, r.Body), func(section string) bool {
		return strings.Contains(refusal.Error(), "other than") && strings.Contains(refusal.Error(), "'"+strings.TrimPrefix(section, "spec.")+"'")
	})
	if update == nil && !apierr.NamesField(refusal) && len(changed) > 0 {
		cause += " (the manifest changes " + change.JoinTruncated(changed) + ")"
	}
	return &obstacle{cause: cause, update: update}, nil
}

// invalid is the error for a manifest that is refused as a new object too.
func invalid(r *ApplyRequest, current *live.Object, refusal, asNew error) error {
	switch {
	case !apierr.RefusesContent(asNew):
		return asNew
	case change.CheckReplaceable(r.Step, current) != nil || apierr.Allocated(refusal):
		return refusal
	case apierr.Brief(asNew) != apierr.Brief(refusal):
		return fmt.Errorf("its replacement would be refused: %s", apierr.Brief(asNew))
	}
	return fmt.Errorf("%s; a replacement would be refused too", apierr.Brief(refusal))
}

// tryAsNew makes a dry run of a create, without the ports and addresses that a live object holds.
func (s *Sender) tryAsNew(ctx context.Context, r *ApplyRequest, body map[string]any, holder *live.Object) (*live.Object, error) {
	if r.ID.GroupKind() == kinds.Service {
		body = exclusive.Without(body, exclusive.Of(holder.Manifest()))
	}
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return s.API.Create(client.WithoutListener(ctx), r.Ref, client.Write{Body: text, DryRun: true, Reply: client.Whole})
}

// keptFields compares a reply that still has fields which left the manifest with a new object of another name.
func (s *Sender) keptFields(ctx context.Context, r *ApplyRequest, reply *live.Object) (*obstacle, error) {
	kept := r.takeover.Leftovers(r.sent, reply)
	if len(kept) == 0 || reply.Terminating() {
		return nil, nil
	}
	fresh, err := s.tryAsNew(ctx, r, payload.With(payload.Without(r.Body, "metadata", "name"), "kdag-", "metadata", "generateName"), reply)
	if err != nil {
		return nil, ctx.Err() // a full quota, or a kind that allows only one name: most such fields are defaults
	}
	kept = kept.Differing(reply, fresh)
	if len(kept) == 0 {
		return nil, nil
	}
	found := &obstacle{cause: "the server keeps " + kept.String() + ", which is no longer in the manifest", accepted: true, harmless: kept.Allocated(reply)}
	if !found.harmless {
		found.update, err = s.findWholeUpdate(ctx, r, reply, found.cause, func(result *live.Object) bool { return len(kept.Differing(result, fresh)) == 0 })
	}
	return found, err
}

// findWholeUpdate returns the mildest update that the server takes, and whose result is good, or nil.
func (s *Sender) findWholeUpdate(ctx context.Context, r *ApplyRequest, current *live.Object, refusal string, good func(*live.Object) bool) (*wholeUpdate,
	error) {
	sent, err := s.prepare(ctx, r, current)
	if err != nil {
		return nil, err
	}
	var tried []byte
	for _, thorough := range []bool{false, true} {
		body, err := json.Marshal(r.takeover.WholeUpdate(sent, thorough, refusal))
		if err != nil || bytes.Equal(body, tried) {
			return nil, err
		}
		tried = body
		dryRun := client.Write{Body: body, DryRun: true, Reply: client.Whole, Manager: fieldowner.UpdateManager}
		switch result, err := s.API.Update(client.WithoutListener(ctx), r.Ref, dryRun); {
		case err == nil && good(result) && !r.takeover.ChangesDefaults(sent, result):
			return &wholeUpdate{body, result}, nil
		case err != nil && !apierr.RefusesContent(err):
			return nil, err
		}
	}
	return nil, nil
}

// sendWhole sends an update on the resourceVersion that it was made from, and takes the fields back with an apply.
func (s *Sender) sendWhole(ctx context.Context, r *ApplyRequest, update *wholeUpdate) (*live.Object, error) {
	updated, err := s.API.Update(ctx, r.Ref, client.Write{Body: update.body, Reply: client.Whole, Manager: fieldowner.UpdateManager})
	for try := 1; err == nil; try++ {
		var reply *live.Object
		// The update has set the object's controller to work, and its status may get in first.
		reply, err = s.send(ctx, r, updated, false)
		if !apierrors.IsConflict(err) || try == versionedTries {
			return reply, err
		}
		updated, err = s.API.Get(ctx, r.Ref, client.Whole)
	}
	return nil, err
}

// explain says what a whole update does, and why.
func (o *obstacle) explain(r *ApplyRequest) string {
	if lost := r.takeover.Lost(o.update.result); len(lost) > 0 {
		return "is updated whole, which clears " + change.JoinTruncated(lost) + ": " + o.cause
	}
	return "is updated whole: " + o.cause
}

// CheckSuccessor returns an error if the server would refuse a step's object even with its predecessor gone.
func (s *Sender) CheckSuccessor(ctx context.Context, step *planner.Step, predecessor *live.Object) error {
	r, err := s.Request(ctx, step)
	if err != nil {
		return err
	}
	body := r.Body
	if current := s.Changes.Cluster.Objects[step.ID]; current != nil && r.ID.GroupKind() == kinds.Service {
		body = exclusive.Without(body, exclusive.Of(current.Manifest()))
	}
	// Admission may object to the very predecessor, and the namespace may be yet to come.
	_, err = s.tryAsNew(ctx, r, body, predecessor)
	if apierr.Denied(err) || !apierr.RefusesContent(err) {
		return ctx.Err()
	}
	return err
}
