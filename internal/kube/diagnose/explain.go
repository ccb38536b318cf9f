package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
)

const (
	eventsShown   = 3
	logLinesShown = 10
)

// A Diagnosis is a cause, if one was found, and what backs it up.
type Diagnosis struct {
	Cause   string
	Details []string
	// Known is set if a pod has a trouble, and is not only slow.
	Known bool
	// Severity is that of the pods, as SeverityOf gives it.
	Severity Severity
}

// listPods reads the pods that a workload selects, or gives a pod itself. It is empty if they cannot be read.
func listPods(ctx context.Context, api client.API, workload *live.Object) []*live.Object {
	if workload.Kind == kinds.Pod.Kind {
		return []*live.Object{workload}
	}
	pods, _ := api.List(ctx, client.Query{Resource: client.Pods, Namespace: workload.Namespace, Labels: selectorOf(workload).String(), Depth: client.Whole})
	return pods
}

// NotReady looks into an object that was read whole. Whatever cannot be read is left out.
func NotReady(ctx context.Context, api client.API, object *live.Object) Diagnosis {
	t, severity := trouble{}, Passing
	if RunsPods(object) {
		running := listPods(ctx, api, object)
		t, severity = worst(object, running), SeverityOf(object, running)
	}
	if t.pod == nil {
		return Diagnosis{Severity: severity, Details: warnings(ctx, api, object.Namespace, string(object.UID), func(string) bool { return true })}
	}
	if t.gist == "" {
		t.gist = missing(ctx, api, t)
	}
	d := Diagnosis{Severity: severity, Known: t.gist != "", Cause: strings.TrimSuffix("pod "+t.pod.Name+" "+cmp.Or(t.gist, "is not ready")+": "+t.message, ": ")}
	// The kubelet says the same of an image in several ways.
	d.Details = warnings(ctx, api, object.Namespace, string(t.pod.UID), func(message string) bool {
		return !strings.Contains(d.Cause, message) && (!strings.Contains(t.gist, "image") || !strings.Contains(strings.ToLower(message), "image"))
	})
	if t.crashed != "" {
		if log, err := api.Log(ctx, object.Namespace, t.pod.Name, t.crashed, t.restarted, logLinesShown); err == nil {
			for line := range strings.Lines(log) {
				d.Details = append(d.Details, "log: "+strings.TrimRight(line, "\r\n"))
			}
		}
	}
	return d
}

// missing finds something that a pod needs and the cluster lacks, which a pod's status does not show for a volume.
func missing(ctx context.Context, api client.API, t trouble) string {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&t.pod.Spec)
	if err != nil {
		return ""
	}
	for _, r := range (pods.Template{Spec: spec}).References(t.pod.Namespace) {
		resource, err := api.Resolve(r.ID.GroupKind().WithVersion(""))
		if r.Optional || err != nil {
			continue
		}
		if found, err := api.Get(ctx, resource.At(r.ID.Namespace, r.ID.Name), client.Metadata); found == nil && err == nil {
			return "needs " + r.ID.Kind + " " + r.ID.Name + ", which does not exist"
		}
	}
	return ""
}

// warnings gives the latest distinct warning events of one object.
func warnings(ctx context.Context, api client.API, namespace, uid string, isNews func(message string) bool) []string {
	events, _ := api.List(ctx, client.Query{Resource: client.Events, Namespace: namespace, Fields: "type=Warning,involvedObject.uid=" + uid, Depth: client.Whole})
	when := func(e *live.Object) string {
		return cmp.Or(field.String(e.Content.Object, "lastTimestamp"), field.String(e.Content.Object, "eventTime"))
	}
	slices.SortStableFunc(events, func(a, b *live.Object) int { return strings.Compare(when(a), when(b)) })
	var lines []string
	for _, e := range events {
		message := field.String(e.Content.Object, "message")
		if line := "event " + field.String(e.Content.Object, "reason") + ": " + message; isNews(message) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-eventsShown):]
}

// JobCompleted reports whether a Job that is gone left an event to say that it completed.
func JobCompleted(ctx context.Context, api client.API, job *live.Object) bool {
	events, err := api.List(ctx, client.Query{Resource: client.Events, Namespace: job.Namespace, Fields: "reason=Completed,involvedObject.uid=" + string(job.UID)})
	return err == nil && len(events) > 0
}
