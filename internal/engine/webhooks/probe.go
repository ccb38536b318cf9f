package webhooks

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/planner"
)

// A ready backend does not prove a working webhook: its CA and the route to its
// pod come a moment later. A probe waits out that moment.
const (
	probePatience = 5 * time.Second
	probeInterval = 250 * time.Millisecond
	// canaryFrom is how many held objects make one dry run cheaper than their own retries.
	canaryFrom = 3
)

// A Prober waits for webhooks to work.
type Prober struct {
	Sender *objectops.Sender
	Caches *observe.Caches
}

// A Probe follows one task from before its write until its backend works.
type Probe struct {
	*Prober
	task *task.Task
	// injector is set for a mutating webhook that fails open and holds some pods. It gives no error while it does not work.
	injector bool
	// subject is a workload whose pods this webhook alone mutates, or nil.
	subject *task.Task
	// baseline is its pod as admitted before the backend was up, or nil.
	baseline map[string]any
}

// Start must be called before a task's object is written.
func (prober *Prober) Start(ctx context.Context, t *task.Task) *Probe {
	injects := func(e task.Edge) bool { return e.Rule == rules.Admission && e.GiveUp == planner.OnStall }
	p := &Probe{Prober: prober, task: t, injector: slices.ContainsFunc(t.Dependants, injects) &&
		slices.ContainsFunc(admission.Webhooks(t.Object), func(w admission.Webhook) bool { return w.Mutating && !w.FailClosed })}
	if !p.injector {
		return p
	}
	for _, e := range t.Dependants {
		isOtherInjector := func(other task.Edge) bool { return other != e && injects(other) }
		// Another injector coming up would look just like this one working.
		if injects(e) && kinds.IsWorkload(e.From.GroupKind()) && !slices.ContainsFunc(e.Waiter.Dependencies, isOtherInjector) {
			p.subject = e.Waiter
			break
		}
	}
	if p.Caches.Peek(t.ID) == nil {
		p.baseline = p.admitPod(ctx)
	}
	return p
}

// admitPod returns what admission makes of the subject's pod, or nil if it is refused, which proves nothing.
func (p *Probe) admitPod(ctx context.Context) map[string]any {
	workload := p.subject
	if workload == nil || !edgesMet(workload, rules.Namespace) {
		return nil
	}
	pod := runtime.DeepCopyJSON(pods.Templates(workload.Object)[0].Pod(workload.ID.Namespace))
	field.Map(pod, "metadata")["name"] = "kdag-probe"
	// What the pod refers to may not exist yet, and a token's volume has a random name.
	spec := field.Map(pod, "spec")
	for _, name := range []string{"volumes", "serviceAccountName", "serviceAccount", "priorityClassName", "runtimeClassName"} {
		delete(spec, name)
	}
	spec["automountServiceAccountToken"] = false
	for _, container := range slices.Concat(field.Maps(spec, "initContainers"), field.Maps(spec, "containers")) {
		delete(container, "volumeMounts")
		delete(container, "volumeDevices")
	}
	body, err := json.Marshal(pod)
	if err != nil {
		return nil
	}
	dryRun := client.Write{Body: body, DryRun: true, Reply: client.Whole}
	admitted, err := p.Sender.API.Create(client.WithoutListener(ctx), client.Pods.At(workload.ID.Namespace, ""), dryRun)
	if err != nil {
		return nil
	}
	return map[string]any{"labels": admitted.Labels, "annotations": admitted.Annotations, "spec": admitted.Content.Object["spec"]}
}

func edgesMet(t *task.Task, of ...string) bool {
	return !slices.ContainsFunc(t.Dependencies, func(e task.Edge) bool { return slices.Contains(of, e.Rule) && !e.Met() })
}

// AwaitBackend waits for whatever a step's readiness rests on, and then for a webhook to work.
func (p *Probe) AwaitBackend(ctx context.Context) error {
	t := p.task
	if i := slices.IndexFunc(t.Dependencies, task.Edge.IsGate); i >= 0 && !task.Closed(t.GatesMet()) {
		t.Tell(run.ReasonBackend, "its backend "+t.Dependencies[i].To.Short()+" is not ready")
	}
	for tries := 0; p.subject != nil && p.baseline == nil && tries < 3; tries++ {
		select {
		case <-t.GatesMet():
			tries = 3
		case <-time.After(2 * probeInterval):
			p.baseline = p.admitPod(ctx)
		}
	}
	if err := t.AwaitGates(ctx); err != nil || !kinds.IsWebhooks(t.ID.GroupKind()) || t.Handling.NoWait || !backendIsNew(t) {
		return err
	}
	probing, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if len(t.Dependants) > 0 {
		t.Waiting(run.ReasonBackend, "its backend is up, and has yet to answer")
		p.awaitCA(probing)
		if p.injector {
			p.awaitInjection(probing)
		}
		p.awaitCanary(probing)
	}
	return ctx.Err()
}

// backendIsNew reports whether this run changed, or had to wait for, a step or what its readiness rests on.
func backendIsNew(t *task.Task) bool {
	if t.ChangedOrWaited() {
		return true
	}
	return slices.ContainsFunc(t.Dependencies, func(e task.Edge) bool {
		return e.IsGate() && (!task.Closed(e.Target.Done()) || backendIsNew(e.Target))
	})
}

func (p *Probe) awaitCA(ctx context.Context) {
	t := p.task
	lacksCA := func(webhook map[string]any) bool {
		return field.Map(webhook, "clientConfig", "service") != nil && field.String(webhook, "clientConfig", "caBundle") == ""
	}
	for {
		seen, err := p.Caches.Follow(ctx, t.Current)
		if err != nil || seen.Gone || !slices.ContainsFunc(field.Maps(seen.Content.Object, "webhooks"), lacksCA) {
			// The API server takes a moment to see a new configuration, and lets everything by until then.
			_ = client.Sleep(ctx, probeInterval-t.SinceWritten())
			return
		}
		select {
		case <-seen.Changed:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Probe) awaitInjection(ctx context.Context) {
	for ctx.Err() == nil {
		if p.baseline != nil {
			if pod := p.admitPod(ctx); pod != nil && !reflect.DeepEqual(pod, p.baseline) {
				return
			}
		}
		_ = client.Sleep(ctx, probeInterval) // the loop's condition sees an ended ctx
	}
	p.task.Message = "was not seen to change a test pod"
}

// awaitCanary tries one held object as a dry run, so that the rest are not all refused.
func (p *Probe) awaitCanary(ctx context.Context) {
	t := p.task
	var held []*task.Task
	for _, e := range t.Dependants {
		if e.Rule == rules.Admission && !kinds.IsWorkload(e.From.GroupKind()) && edgesMet(e.Waiter, rules.Namespace, rules.CRD, rules.APIService) {
			held = append(held, e.Waiter)
		}
	}
	if len(held) < canaryFrom {
		return
	}
	request, err := p.Sender.Request(ctx, held[0].Step)
	if err != nil {
		return
	}
	body, err := json.Marshal(request.Body)
	for err == nil {
		_, refusal := p.Sender.API.Apply(client.WithoutListener(ctx), request.Ref, client.Write{Body: body, DryRun: true, Force: true})
		if !definesWebhook(t.Step, t.Current, apierr.FailedWebhook(refusal)) {
			return
		}
		err = client.Sleep(ctx, probeInterval)
	}
}
