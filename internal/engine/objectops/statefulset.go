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
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/planner"
)

// growClaims brings the PVCs of a StatefulSet that is being replaced up to the size of its templates, and says what stays as it is.
func (s *Sender) growClaims(ctx context.Context, r *ApplyRequest, dryRun bool) error {
	for _, c := range r.Claims {
		name := c.PVC.ID().Short()
		if c.Fixed != nil {
			s.warn(r, "%s keeps its %s, since a claim template applies only to new claims", name, strings.Join(c.Fixed, " and "))
		}
		if c.Grow == "" {
			continue
		}
		const operations = `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"replace","path":"/spec/resources/requests/storage","value":%q}]`
		patch := client.Write{Body: fmt.Appendf(nil, operations, c.PVC.UID, c.Grow), DryRun: dryRun, Manager: resizeManager}
		resource, err := s.API.Resolve(kinds.PVC.WithVersion("v1"))
		if err == nil {
			_, err = s.API.Patch(ctx, resource.At(c.PVC.Namespace, c.PVC.Name), patch)
		}
		switch {
		case err == nil:
			s.SideDone.Store(c.PVC.ID(), true)
			s.warn(r, "%s grows from %s to %s", name, c.Size, c.Grow)
		case apierr.RefusesContent(err) || apierr.MissingRights(err) || apierr.OverQuota(err):
			s.warn(r, "%s stays at %s, and does not grow to %s: %s", name, c.Size, c.Grow, s.Reporter.Redact(apierr.Brief(err)))
		default:
			return err
		}
	}
	return nil
}

// resizeManager is not kdag's usual name, which on a PVC would say that kdag had made it.
const resizeManager = "kdag-resize"

// deleteStuckPod deletes each pod that blocks a StatefulSet's rollout once, if the plan showed it and the guard allows it.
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
	if !slices.Contains(w.Changes.Writes[t.ID].Pods, stuck.UID) {
		w.Reporter.Warn(t.ID, "%s, and blocks the rollout; it was not in this run's plan, so apply again to delete it", about)
		return
	}
	switch _, kept, err := w.Replacer.Delete(ctx, stuck); {
	case err != nil:
		w.Reporter.WarnQuoting(t.ID, about+"; delete the pod, since Kubernetes never will and kdag could not", err.Error())
	case kept != "":
		w.Reporter.Warn(t.ID, "%s; the rollout waits until you delete the pod, which kdag must keep (%s)", about, kept)
	default:
		w.SideDone.Store(stuck.ID(), true)
		w.Reporter.Warn(t.ID, "%s, so it was deleted", about)
	}
}
