package objectops_test

import (
	"testing"
	"time"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/timing"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

func widget(status string) *object.Object {
	return fixture.Manifest("Widget/shop/w", "spec: {size: 1}, "+status)
}

func TestAResourceWithNoStatusIsUnverifiedAfterItsGrace(t *testing.T) {
	play(t, func(s *scene) {
		outcome := s.apply(widget(""))["w"]
		s.want(outcome, run.Unverified, "")
		s.wantEnd(outcome, timing.Current.StatusGrace)
	})
}

func TestAStatusWithinTheGraceIsWaitedForBeyondIt(t *testing.T) {
	play(t, func(s *scene) {
		time.AfterFunc(time.Second, func() { s.applied(widget(`status: {conditions: [{type: Ready, status: "False"}]}`)) })
		time.AfterFunc(time.Minute, func() { s.applied(widget(`status: {conditions: [{type: Ready, status: "True"}]}`)) })
		outcome := s.apply(widget(""))["w"]
		s.want(outcome, run.Ready, "")
		s.wantEnd(outcome, time.Minute)
	})
}

func TestACrashLoopFailsEarlyOnlyWithFailFast(t *testing.T) {
	// A workload's pods are first looked at after two seconds.
	for failFast, end := range map[bool]time.Duration{false: timeout, true: 2*time.Second + timing.Current.FailFastAfter} {
		play(t, func(s *scene) {
			db := statefulSet("1Gi", "")
			s.applied(statefulSet("1Gi", "status: {replicas: 1, updatedReplicas: 1, currentRevision: a, updateRevision: a}"))
			pod := fixture.Live(fixture.Manifest("Pod/shop/db-0", `metadata: {labels: {app: db, controller-revision-hash: a}},
  status: {phase: Running, containerStatuses: [{name: main, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]}`), "kubelet", record.Name{}, db.ID)
			pod.OwnerReferences[0].Controller = new(true)
			s.put(pod)
			s.options.FailFast = failFast
			outcome := s.apply(db)["db"]
			s.want(outcome, run.Failed, "db-0")
			s.wantEnd(outcome, end)
		})
	}
}
