package objectops_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

func statefulSet(size, status string) *object.Object {
	return fixture.Manifest("StatefulSet/shop/db", `metadata: {annotations: {kdag.dev/replace: "true"}}, spec: {replicas: 1, selector: {matchLabels: {app: db}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: `+size+`}}}}]}, `+status)
}

// stuckPod puts a pod of the StatefulSet in the cluster that is of an old revision, and not ready.
func (s *scene) stuckPod(uid types.UID) {
	manifest := fixture.Manifest("Pod/shop/db-0", "metadata: {labels: {app: db, controller-revision-hash: old}}")
	pod := fixture.Live(manifest, "kube-controller-manager", record.Name{}, fixture.ID("StatefulSet/shop/db"))
	pod.UID, pod.OwnerReferences[0].Controller = uid, new(true)
	s.put(pod)
}

const halfRolledOut = "status: {replicas: 1, currentRevision: old, updateRevision: new}"

func TestAStuckPodThatThePlanShowedIsDeletedOnce(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(statefulSet("1Gi", halfRolledOut))
		s.stuckPod("planned")
		time.AfterFunc(time.Minute, func() { s.stuckPod("planned") })
		s.apply(statefulSet("1Gi", ""))
		s.wantWrites("apply db", "delete db-0")
	})
}

func TestAStuckPodThatThePlanDidNotShowIsLeft(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(statefulSet("1Gi", halfRolledOut))
		s.stuckPod("planned")
		s.decide(false, statefulSet("1Gi", ""))
		s.stuckPod("another")
		s.execute()
		s.wantWrites("apply db")
		s.wantWarning("not in this run's plan")
	})
}

func (s *scene) claim(name, app string) {
	content := "metadata: {labels: {app: " + app + "}}, spec: {resources: {requests: {storage: 1Gi}}}"
	s.put(fixture.Live(fixture.Manifest("PersistentVolumeClaim/shop/"+name, content), "kube-controller-manager", record.Name{}))
}

func TestOnlyThePlannedPVCsGrowAndTheyDoBeforeTheDelete(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(statefulSet("1Gi", ""))
		s.claim("data-db-0", "db")
		s.claim("data-db-1", "other")
		s.decide(false, statefulSet("2Gi", ""))
		s.claim("data-db-2", "db")
		s.immutable(fixture.ID("StatefulSet/shop/db"))
		s.execute()
		s.wantWrites("apply db", "patch data-db-0", "delete db", "apply db")
		s.wantWarning("data-db-0 grows from 1Gi to 2Gi")
	})
}
