package objectops

import (
	"context"
	"errors"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

// hasTTL reports whether an object is a Job that its TTL will remove.
func hasTTL(job *live.Object) bool {
	return job.ID().GroupKind() == kinds.Job && field.Int(job.Content.Object, -1, "spec", "ttlSecondsAfterFinished") >= 0
}

// judgeExpired is for a Job whose last state was missed. Running it again could do its work twice.
func (w *wait) judgeExpired(ctx context.Context) error {
	var backoff client.Backoff
	for range 4 { // events are written a little late
		if diagnose.JobCompleted(ctx, w.API, w.task.Current) {
			return nil
		}
		if err := backoff.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return errors.New("the Job was removed before it was seen to complete")
}

// recordCompletion saves at once that a Job has done its work, since its TTL may leave no other trace.
func (w *wait) recordCompletion(ctx context.Context) error {
	t := w.task
	if m := w.Journal.Member(t.ID); m.ID != t.ID || m.Completed || m.Hook || !hasTTL(t.Current) || field.Bool(t.Current.Content.Object, "spec", "suspend") {
		return nil
	}
	var namespaceUID string
	if namespace, _ := w.Caches.Fetch(ctx, live.NamespaceID(t.ID.Namespace)); namespace != nil {
		namespaceUID = string(namespace.UID)
	}
	w.Journal.Update(t.ID, func(m *record.Member) { m.Completed, m.NamespaceUID = true, namespaceUID })
	return w.Journal.Checkpoint(ctx)
}
