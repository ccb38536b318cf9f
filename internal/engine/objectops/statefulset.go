package objectops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/planner"
)

// growClaims brings the PVCs of a StatefulSet that is being replaced up to the size of its templates, and says what stays as it is.
func (s *Sender) growClaims(ctx context.Context, r *ApplyRequest, current *live.Object, dryRun bool) error {
	if r.ID.GroupKind() != kinds.StatefulSet || len(field.Maps(r.Body, "spec", "volumeClaimTemplates")) == 0 {
		return nil
	}
	resource, err := s.API.Resolve(kinds.PVC.WithVersion("v1"))
	if err != nil {
		return err
	}
	pvcs, err := s.API.List(ctx, client.Query{Resource: resource, Namespace: r.ID.Namespace, Depth: client.Whole})
	if apierr.MissingRights(err) {
		s.warn(r, "its existing claims stay as they are: %v", err)
		return nil
	} else if err != nil {
		return err
	}
	for _, c := range change.ClaimChanges(r.Step.Object, current, pvcs) {
		name := c.PVC.ID().Short()
		if c.Fixed != nil {
			s.warn(r, "%s keeps its %s, since a claim template applies only to new claims", name, strings.Join(c.Fixed, " and "))
		}
		if c.Grow == "" {
			continue
		}
		patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"replace","path":"/spec/resources/requests/storage","value":%q}]`, c.PVC.UID, c.Grow)
		switch _, err := s.API.Patch(ctx, resource.At(c.PVC.Namespace, c.PVC.Name), client.Write{Body: patch, DryRun: dryRun, Manager: resizeManager}); {
		case err == nil:
			s.warn(r, "%s grows from %s to %s", name, c.Size, c.Grow)
		case apierr.RefusesContent(err) || apierr.MissingRights(err) || apierr.OverQuota(err):
			s.warn(r, "%s stays at %s, and does not grow to %s: %s", name, c.Size, c.Grow, s.Reporter.Quote(apierr.Brief(err)))
		default:
			return err
		}
	}
	return nil
}

// resizeManager is not kdag's usual name, which on a PVC would say that kdag had made it.
const resizeManager = "kdag-resize"

// deleteStuckPod deletes each pod that holds up a StatefulSet's rollout once, if the guard allows it.
func (w *wait) deleteStuckPod(ctx context.Context, pods []*live.Object) {
	t := w.task
	if t.Action != planner.ActionApply || t.Handling.CreateOnly {
		return
	}
	stuck := change.StuckPod(t.Current, pods, w.API.Now().Add(-min(time.Since(w.began)-time.Second, timing.Current.StuckPodAfter)))
	if stuck == nil || slices.Contains(w.deletedPods, stuck.Name) {
		return
	}
	w.deletedPods = append(w.deletedPods, stuck.Name)
	about := fmt.Sprintf("%s: pod %s is of an old revision and not ready", t.ID.Short(), stuck.Name)
	switch _, kept, err := w.Replacer.Delete(ctx, stuck); {
	case err != nil:
		w.Reporter.WarnQuoting(t.ID, about+"; delete the pod, since Kubernetes never will and kdag could not", err.Error())
	case kept != "":
		w.Reporter.Warn(t.ID, "%s; the rollout waits until you delete the pod, which kdag must keep (%s)", about, kept)
	default:
		w.Reporter.Warn(t.ID, "%s, so it was deleted", about)
	}
}
