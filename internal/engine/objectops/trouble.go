package objectops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/schedule"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/planner"
	"kdag.dev/kdag/readiness"
)

const (
	// A workload's pods are watched only once it has taken this long, which spares most second applies.
	podsAfter = 2 * time.Second
	// inquiryInterval spaces the closer looks at a slow workload, for causes that pods do not show.
	inquiryInterval = 20 * time.Second
	// explainedPods is how many of one workload's failing pods have their events and log read.
	explainedPods = 3
	// longestBackOff is how long a kubelet may take to start a crashed container again, and a little more.
	longestBackOff = 330 * time.Second
)

// trouble is what a wait remembers of an object that is not getting ready.
type trouble struct {
	// stuckSince and failingSince are zero while the object is not stuck, and none of its pods fails.
	stuckSince, failingSince time.Time
	// retryUntil is how long a deadline that passed before this run does not count.
	retryUntil time.Time
	// explained has the details of each failing pod, by its trouble in words.
	explained map[string][]string
	// finding is what the last inquiry found.
	finding  string
	inquired time.Time
	// webhookName is the webhook that, by the last verdict, refuses the object's pods.
	webhookName string
	// lacksImage is set while a pod cannot pull its image, and hooksBusy is when a post hook was last seen at work.
	lacksImage bool
	hooksBusy  time.Time
	// deletedPods are the stuck pods that have been dealt with.
	deletedPods []string
}

// since returns when a state that holds now began, given when it was last known to have.
func since(holds bool, began time.Time) time.Time {
	if !holds {
		return time.Time{}
	}
	return cmp.Or(began, time.Now())
}

// awaitProgress is for an object that is in progress. It gives an error once waiting is of no more use.
func (w *wait) awaitProgress(ctx context.Context, verdict readiness.Verdict) (*pause, error) {
	subject, p := w.subject(), &pause{code: run.ReasonNotReady, reason: verdict.Reason}
	runsPods, severity := diagnose.RunsPods(subject), diagnose.Passing
	switch {
	case !runsPods:
	case time.Since(w.began) < podsAfter:
		p.until = w.began.Add(podsAfter)
	default:
		var pods []*live.Object
		pods, p.news = w.Caches.Pods(subject.Namespace)
		w.deleteStuckPod(ctx, pods)
		w.explainWorkload(ctx, p, pods)
		w.lacksImage = diagnose.LacksImage(subject, pods)
		severity, p.until = diagnose.SeverityOf(subject, pods), w.inquired.Add(inquiryInterval)
	}
	w.stuckSince, w.failingSince = since(verdict.Stuck, w.stuckSince), since(severity > diagnose.Passing, w.failingSince)
	w.startPostHooksIfDue(ctx, p)
	switch {
	case !verdict.Stuck:
	case time.Now().Before(w.retryUntil):
		p.limit(w.retryUntil)
	case w.runIsStill(schedule.Stuck):
		if w.awaitsPostHooks(p) {
			return p, nil
		}
		return nil, errors.New(verdict.Reason)
	default:
		p.idle = schedule.Stuck
	}
	if at := w.failFastAt(diagnose.RunsPods(w.task.Current), severity); w.FailFast && !at.IsZero() {
		if time.Now().Before(at) {
			p.limit(at)
		} else if !w.awaitsPostHooks(p) {
			return nil, errors.New(verdict.Reason)
		}
	}
	return p, nil
}

// failFastAt returns when --fail-fast gives up, if things stay as they are, or zero.
func (tr *trouble) failFastAt(runsPods bool, severity diagnose.Severity) time.Time {
	switch stuck := !tr.stuckSince.IsZero(); {
	case stuck && runsPods && tr.retryUntil.IsZero():
		return tr.stuckSince.Add(timing.Current.DeadlineSettles)
	case stuck:
		return tr.stuckSince.Add(timing.Current.FailFastAfter)
	case severity == diagnose.Looping:
		return tr.failingSince.Add(timing.Current.FailFastAfter)
	}
	return time.Time{}
}

// retryTime gives a workload that passed its deadline before this run a new one, if the run
// has changed something that it needs: its pods learn of the fix only at their next start.
func retryTime(t *task.Task, first readiness.Verdict) time.Time {
	changed := func(e task.Edge) bool {
		return slices.Contains([]planner.Action{planner.ActionCreate, planner.ActionUpdate, planner.ActionReplace}, e.Target.Did())
	}
	if !first.Stuck || !diagnose.RunsPods(t.Current) || !slices.ContainsFunc(t.Dependencies, changed) {
		return time.Time{}
	}
	seconds := field.Int(t.Current.Content.Object, 600, "spec", "progressDeadlineSeconds")
	return time.Now().Add(min(time.Duration(seconds)*time.Second, longestBackOff))
}

// explainWorkload gives a pause a better reason than the workload's own, if there is one.
func (w *wait) explainWorkload(ctx context.Context, p *pause, pods []*live.Object) {
	t := w.task
	inquire := func() diagnose.Diagnosis {
		ctx, cancel := context.WithTimeout(client.WithoutListener(ctx), diagnosisTime)
		defer cancel()
		return diagnose.NotReady(ctx, w.API, w.subject())
	}
	glance := diagnose.Glance(w.subject(), pods)
	if time.Since(w.inquired) >= inquiryInterval {
		w.inquired, w.finding = time.Now(), ""
		if glance == "" {
			w.finding = inquire().Cause
		}
	}
	w.webhookName = apierr.WebhookIn(p.reason)
	if w.webhookName != "" {
		p.code, p.reason = run.ReasonRefused, p.reason+w.Webhooks.Unblock(ctx, t, w.webhookName)
	}
	if glance == "" {
		p.reason = cmp.Or(w.finding, p.reason)
		return
	}
	if _, known := w.explained[glance]; !known && len(w.explained) < explainedPods {
		found := inquire()
		w.explained[glance] = found.Details
		if found.Cause != "" {
			w.explained[glance] = slices.Insert(found.Details, 0, strings.TrimPrefix(found.Cause, glance+": "))
		}
	}
	p.code, p.reason, p.details = run.ReasonPodFailing, glance, w.explained[glance]
}

// diagnose adds the cause under a failure or a timeout.
func (w *wait) diagnose(ctx context.Context, err error) error {
	t := w.task
	ctx, cancel := DiagnosisContext(ctx)
	defer cancel()
	found := diagnose.NotReady(ctx, w.API, w.subject())
	// A child that is only slow says less than the resource itself does.
	if w.subject() != t.Current && !found.Known {
		found = diagnose.NotReady(ctx, w.API, t.Current)
	}
	t.Details = found.Details
	switch {
	case found.Cause == "" || w.webhookName != "":
	case errors.Is(err, context.DeadlineExceeded):
		t.Message = found.Cause
	default:
		return fmt.Errorf("%w; %s", err, found.Cause)
	}
	return err
}
