// Package objectops applies, waits for and deletes one object at a time.
package objectops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Sender makes the apply requests for an object, and settles who owns which field.
type Sender struct {
	API            client.API
	Definitions    *observe.Definitions
	Reporter       *progress.Reporter
	Changes        *change.ChangeSet
	Scopes         scope.Resolver
	ForceConflicts bool
	// SideDone holds the ID of each side step that was needed and has been made.
	SideDone sync.Map
}

// An ApplyRequest is an object ready to be sent, before the live object is taken into account.
type ApplyRequest struct {
	Step *planner.Step
	*change.Write
	// ID differs from the step's if the kind was unknown when the run was decided.
	ID   object.ID
	Ref  client.Ref
	Body map[string]any

	digest func() string
	// takeover and sent are those of the last apply to an object that existed.
	takeover *fieldowner.Takeover
	sent     map[string]any
	// said holds the warnings that have been given.
	said map[string]bool
}

// Request fails only if the object's kind is not served. The body is good even then.
func (s *Sender) Request(ctx context.Context, step *planner.Step) (*ApplyRequest, error) {
	kind, obj := step.Object.GroupVersionKind(), step.Object
	resource, err := s.API.Resolve(kind)
	if err == nil {
		obj, _ = s.Scopes.Settle(obj)
	}
	r := &ApplyRequest{Step: step, Write: s.Changes.Writes[step.ID], ID: obj.ID, Ref: resource.At(obj.ID.Namespace, obj.ID.Name), said: map[string]bool{}}
	r.Body = change.Body(obj, r.Set, func() map[string]any {
		return payload.Schema(s.Definitions.Of(ctx, kind.GroupKind()).Object, kind.Version)
	})
	if r.Spec != nil {
		r.Body = payload.With(r.Body, r.Spec, "spec")
	}
	r.digest = sync.OnceValue(func() string {
		if r.Digest != "" && r.ID == step.ID {
			return r.Digest
		}
		return change.DigestOf(r.Body)
	})
	return r, err
}

// warn says something of an object once, however often its write is tried.
func (s *Sender) warn(r *ApplyRequest, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.said[text] {
		r.said[text] = true
		s.Reporter.Warn(r.ID, "%s: %s", r.ID.Short(), text)
	}
}

// send makes one apply. The live object may be nil.
func (s *Sender) send(ctx context.Context, r *ApplyRequest, current *live.Object, dryRun bool) (*live.Object, error) {
	w := client.Write{DryRun: dryRun, Reply: observe.Depth(r.Step)}
	if dryRun {
		w.Reply = client.Whole
	}
	for refreshed := false; ; refreshed = true {
		body, err := s.prepare(ctx, r, current)
		if err == nil && current != nil && !dryRun {
			err = s.takeOver(ctx, r, r.takeover)
		}
		if err != nil {
			return nil, err
		}
		if w.Body, err = json.Marshal(body); err != nil {
			return nil, err
		}
		reply, err := s.API.Apply(ctx, r.Ref, w)
		conflicts := apierr.Conflicts(err)
		if len(conflicts) == 0 {
			return reply, err
		}
		// A controller may have just taken a field that is its to take.
		if !refreshed {
			now, err := s.API.Get(ctx, r.Ref, w.Reply)
			if err != nil {
				return nil, err
			}
			if now != nil && (current == nil || now.ResourceVersion != current.ResourceVersion) {
				current = now
				continue
			}
		}
		if err := s.resolveConflicts(r, conflicts, dryRun); err != nil {
			return nil, err
		}
		w.Force = true
		return s.API.Apply(ctx, r.Ref, w)
	}
}

// prepare returns the body to send, and leaves in the request the takeover that must come first.
func (s *Sender) prepare(ctx context.Context, r *ApplyRequest, current *live.Object) (map[string]any, error) {
	body := r.Body
	if current == nil {
		return body, nil
	}
	// Neither a run with no name nor a chart's crds folder takes an object out of its set.
	if label := current.Labels[record.PartOfLabel]; (!s.Changes.Set.Given() || r.Step.Object.FromCRDs && !r.Adopt) && label != "" && fieldowner.Applied(current) {
		body = payload.With(body, label, "metadata", "labels", record.PartOfLabel)
	}
	if fieldowner.HasKappLabels(current) {
		whole, err := s.API.Get(ctx, r.Ref, client.Whole)
		if err != nil {
			return nil, err
		}
		if whole != nil {
			body = payload.With(body, fieldowner.KeepKappLabels(field.Map(body, "spec"), field.Map(whole.Content.Object, "spec")), "spec")
		}
	}
	r.takeover = s.intent(r, body).TakeOver(current)
	r.sent = r.Outgoing(r.Step, body, r.takeover)
	var removed []string
	for _, f := range r.takeover.Removed {
		removed = append(removed, f.String())
	}
	if len(removed) > 0 {
		s.warn(r, "the apply removes %s, which the manifest lacks", change.JoinTruncated(removed))
	}
	return r.sent, nil
}

func (s *Sender) intent(r *ApplyRequest, body map[string]any) fieldowner.Intent {
	intent := r.Intent(r.Step, body)
	intent.Unserved = func(apiVersion string) bool {
		kind := schema.FromAPIVersionAndKind(apiVersion, r.ID.Kind)
		// Discovery is from before the run changed the CRD.
		if crd := s.Definitions.InInput(kind.GroupKind()); crd != nil && len(client.Defined(crd.Object)) > 0 {
			return !slices.ContainsFunc(client.Defined(crd.Object), func(served client.Resource) bool { return served.Version == kind.Version })
		}
		_, err := s.API.Resolve(kind)
		return errors.Is(err, client.ErrUnknownKind)
	}
	return intent
}

func (s *Sender) takeOver(ctx context.Context, r *ApplyRequest, takeover *fieldowner.Takeover) error {
	if !takeover.Needed {
		return nil
	}
	patch, err := takeover.Patch()
	if err == nil {
		_, err = s.API.Patch(ctx, r.Ref, client.Write{Body: patch})
	}
	return err
}

// resolveConflicts decides whether to take fields by force, and says which changes that undoes.
func (s *Sender) resolveConflicts(r *ApplyRequest, conflicts []apierr.Conflict, dryRun bool) error {
	var reverted, contested []string
	for _, c := range conflicts {
		switch text := fmt.Sprintf("%s (set by %s)", c.Field, c.Manager); {
		case c.Manager == fieldowner.Manager: // the set's label, from a relabel
		case dryRun && r.takeover != nil && r.takeover.Takes(c.Manager, c.Field): // a real apply has taken these over by now
		case fieldowner.Manual(c.Manager) || s.ForceConflicts || r.Step.Object.FromCRDs && c.Field == ".spec.versions":
			reverted = append(reverted, text)
		default:
			contested = append(contested, text)
		}
	}
	if len(contested) > 0 {
		return fmt.Errorf("conflict over %s: --force-conflicts takes a field over, and kdag.dev/ignore-fields leaves it alone", strings.Join(contested, ", "))
	}
	if len(reverted) > 0 {
		s.warn(r, "the apply reverts %s", strings.Join(reverted, ", "))
	}
	return nil
}

// relabel makes an object the set's, and leaves its content alone.
func (s *Sender) relabel(ctx context.Context, r *ApplyRequest, current *live.Object) (*live.Object, error) {
	if err := s.takeOver(ctx, r, s.intent(r, r.Body).TakeOverTools(current)); err != nil {
		return nil, err
	}
	return s.API.SetLabel(ctx, r.Ref, current.UID, record.PartOfLabel, new(s.Changes.Set.ID()), observe.Depth(r.Step))
}

// SendEarly applies one object ahead of its stage, which applies it again in its turn.
func (s *Sender) SendEarly(ctx context.Context, step *planner.Step) error {
	r, err := s.Request(ctx, step)
	var current *live.Object
	if err == nil {
		current, err = s.API.Get(ctx, r.Ref, observe.Depth(step))
	}
	if err == nil {
		err = r.CheckOwner(step, current)
	}
	if err == nil && (current == nil || !step.Handling.CreateOnly && r.Choose(step, s.Changes.Policy.Members[r.ID], r.digest, current) != change.Skip) {
		_, err = s.send(ctx, r, current, false)
	}
	if err != nil {
		return fmt.Errorf("apply %s: %w", step.ID.Short(), err)
	}
	return nil
}
