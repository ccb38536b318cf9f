package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/manifest"
)

// idleAfter is how long kdag must make no new request to count as waiting. It decides only what a command meets, and no verdict.
const idleAfter = 700 * time.Millisecond

func (p *player) openGate() {
	if gate := sequence.Gate(p.Prefix); !p.gateIsOpen {
		create(p.T, load(p.T, fmt.Sprintf("---\n{apiVersion: %s/v1, kind: %s, metadata: {name: %s}}", gate.Group, gate.Kind, gate.Name))[0])
	}
	p.gateIsOpen = true
}

// runAtGate runs a command that may wait for a hook. A shut gate stays shut until kdag is idle, so that kdag meets the hook while it runs.
// Then the gate opens, unless kdag has started a hook and is to be killed there.
func (p *player) runAtGate(schedule proxy.Schedule, kill sequence.Kill, args ...string) exit {
	if kill.AtHook {
		remove(p.T, sequence.Gate(p.Prefix))
		p.gateIsOpen = false
	}
	ctx, sigkill := context.WithCancel(p.Context())
	defer sigkill()
	var startedHook atomic.Bool
	idle, exited := time.NewTimer(runTimeout), make(chan exit, 1)
	defer idle.Stop()
	go func() {
		defer close(exited)
		exited <- p.run(ctx, func(r proxy.Request) proxy.Decision {
			if r.Attempt == 0 {
				idle.Reset(idleAfter)
			}
			if r.Method == http.MethodPatch && strings.HasSuffix(r.Path, sequence.HookSuffix) && !strings.Contains(r.Query, "dryRun") {
				startedHook.Store(true)
				idle.Reset(idleAfter)
			}
			return schedule(r)
		}, kill, args...)
	}()
	for {
		select {
		case e, ok := <-exited:
			if !ok {
				p.FailNow()
			}
			return e
		case <-idle.C:
			if kill.AtHook && startedHook.Load() {
				sigkill()
			} else if !kill.AtHook || len(runningHooks(p.snapshot())) > 0 && !startedHook.Load() {
				p.openGate()
			}
		}
	}
}

func hasCondition(o *unstructured.Unstructured, types ...string) bool {
	return slices.ContainsFunc(field.Maps(o.Object, "status", "conditions"), func(c map[string]any) bool {
		return slices.Contains(types, field.String(c, "type")) && c["status"] == "True"
	})
}

func hasEnded(job *unstructured.Unstructured) bool { return hasCondition(job, "Complete", "Failed") }

func runningHooks(s snapshot) (ids []manifest.ID) {
	for id, o := range s {
		if strings.HasSuffix(id.Name, sequence.HookSuffix) && s.lasts(id) && !hasEnded(o) {
			ids = append(ids, id)
		}
	}
	return ids
}

// A hookWatch follows a Job from one of its states. Only a watch shows whether the Job had ended when it was deleted.
type hookWatch struct {
	watch.Interface
	job *unstructured.Unstructured
}

type hookWatches map[manifest.ID]hookWatch

func watchRunningHooks(t *testing.T, s snapshot) hookWatches {
	watches := hookWatches{}
	for _, id := range runningHooks(s) {
		t.Logf("%s is still running", id.Short())
		// From version 0, the watch starts at once with the server's cache, and cannot be too old.
		w, err := clientOf(id).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + id.Name, ResourceVersion: "0"})
		must(t, err)
		if live := fetch(t, id); live != nil && live.GetDeletionTimestamp() == nil {
			watches[id] = hookWatch{w, live}
		}
		t.Cleanup(w.Stop)
	}
	return watches
}

// ends gives each Job that has been deleted, as it was at that moment.
func (watches hookWatches) ends(t *testing.T) snapshot {
	deleted := snapshot{}
	for id, w := range watches {
		if live := fetch(t, id); live != nil && live.GetUID() == w.job.GetUID() && live.GetDeletionTimestamp() == nil {
			continue
		}
		timeout := time.AfterFunc(runTimeout, w.Stop)
		for event := range w.ResultChan() {
			job, ok := event.Object.(*unstructured.Unstructured)
			if ok && job.GetUID() == w.job.GetUID() && (event.Type == watch.Deleted || job.GetDeletionTimestamp() != nil) {
				deleted[id] = job
				break
			}
		}
		if timeout.Stop(); deleted[id] == nil {
			t.Errorf("the watch of %s ended before it showed the delete", id.Short())
		}
	}
	return deleted
}

// cutShort lists the hooks that were deleted while they ran. Only a delete may do that, and not to the hooks of a delete.
func (a attempt) cutShort(deleted snapshot) (wrong []string) {
	for id, job := range deleted {
		if isDelete := a.Command == sequence.Delete || a.Command == sequence.UnnamedDelete; !hasEnded(job) && (!isDelete || a.catalog[id.Name].IsDeleteHook()) {
			wrong = append(wrong, id.Short()+" was deleted while it ran")
		}
	}
	return wrong
}
