package model

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/sandbox/audit"
)

// scripts gives custom resources the statuses that their hint lists. It learns of
// them from the audit log, which costs far less than a watch on every CRD's instances.
type scripts struct {
	*cluster
	queue workqueue.TypedDelayingInterface[audit.Write]

	mu   sync.Mutex
	runs map[audit.Write]*scriptRun
}

// scriptRun is one playing of a script, for one spec. The queue gives it to one worker at a time.
type scriptRun struct {
	uid     types.UID
	hint    string
	spec    any
	started time.Time
	played  int
}

type scriptStep struct {
	After  metav1.Duration `json:"after"`
	Status map[string]any  `json:"status"`
}

// addScripts also passes each write of a custom resource on to others.
func addScripts(c *cluster, others *realOperators) {
	s := &scripts{cluster: c, runs: map[audit.Write]*scriptRun{}}
	s.queue = addLoop(c, s.sync)
	c.loops = append(c.loops, func(ctx context.Context) {
		err := audit.FollowWrites(ctx, c.AuditLog, func(w audit.Write) {
			if !kinds.BuiltIn(schema.GroupKind{Group: w.Resource.Group}) {
				s.queue.Add(w)
				others.queue.Add(w)
			}
		})
		if ctx.Err() == nil {
			c.Notify(fmt.Sprintf("the hint %s has stopped working: read the audit log: %v", statusHint, err))
		}
	})
}

func (s *scripts) sync(ctx context.Context, key audit.Write) error {
	object, err := s.dynamic.Resource(key.Resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil || object.GetAnnotations()[statusHint] == "" {
		return ignoreNotFound(err)
	}
	ignore := func(err error) error {
		s.Notify(fmt.Sprintf("ignored the hint %s on %s %s: %v", statusHint, object.GetKind(), nameOf(object), err))
		return nil
	}
	crd, err := s.readCRD(ctx, key.Resource.GroupResource().String())
	if err != nil {
		return ignoreNotFound(err)
	}
	hasStatus := slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == key.Resource.Version && v.Subresources != nil && v.Subresources.Status != nil
	})
	run, generation := s.runOf(key, object), object.GetGeneration()
	if !hasStatus {
		generation++ // Without the subresource, this very write counts as a change.
	}
	steps, err := parseScript(run.hint, generation)
	if err != nil {
		return ignore(err)
	}
	if run.played == len(steps) {
		return nil
	}
	step := steps[run.played]
	if left := time.Until(run.started.Add(step.After.Duration)); left > 0 {
		s.queue.AddAfter(key, left)
		return nil
	}
	object.Object["status"] = step.Status
	var subresources []string
	if hasStatus {
		subresources = []string{"status"}
	}
	_, err = s.dynamic.Resource(key.Resource).Namespace(key.Namespace).Update(ctx, object, metav1.UpdateOptions{}, subresources...)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return ignore(err)
	} else if err != nil {
		return ignoreNotFound(err)
	}
	run.played++
	s.queue.Add(key)
	return nil
}

// parseScript gives the steps in order of time.
func parseScript(hint string, generation int64) ([]scriptStep, error) {
	var steps []scriptStep
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(hint, "$generation", strconv.FormatInt(generation, 10))), &steps); err != nil {
		return nil, fmt.Errorf("want a list of {after, status}: %w", err)
	}
	slices.SortStableFunc(steps, func(a, b scriptStep) int { return cmp.Compare(a.After.Duration, b.After.Duration) })
	return steps, nil
}

func (s *scripts) runOf(key audit.Write, object *unstructured.Unstructured) *scriptRun {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, hint, spec := s.runs[key], object.GetAnnotations()[statusHint], object.Object["spec"]
	if run == nil || run.uid != object.GetUID() || run.hint != hint || !reflect.DeepEqual(run.spec, spec) {
		run = &scriptRun{uid: object.GetUID(), hint: hint, spec: spec, started: time.Now()}
		s.runs[key] = run
	}
	return run
}
