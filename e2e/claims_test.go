package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// database is the StatefulSet db, whose claims are data-db-0 and so on. The policy is for their retention.
func database(replicas int, policy string) string {
	return withSpec(strings.Replace(deployment("db"), "Deployment", "StatefulSet", 1), fmt.Sprintf(`replicas: %d
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {%s}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`, replicas, policy))
}

func TestDeleteDataRemovesAStatefulSetsClaims(t *testing.T) {
	b := shared(t).in("claims-go")
	b.kdag("apply", "--name", "set", b.file(database(2, "")))
	// This would be the claim of a StatefulSet named db-other.
	b.create(claim("data-db-other-0"))
	b.kdag("delete", "--name", "set", "--yes", "--delete-data")
	b.wantGone("statefulset/db", "pvc/data-db-0", "pvc/data-db-1", "secret/set")
	b.wantPresent("pvc/data-db-other-0")
}

func TestAStatefulSetsClaimsStayInTheRecordForALaterDelete(t *testing.T) {
	b := shared(t).in("claims-stay")
	b.kdag("apply", "--name", "set", b.file(database(1, "")))
	b.kdag("delete", "--name", "set", "--yes").hasLine("persistentvolumeclaim/data-db-0", "--delete-data")
	b.wantGone("statefulset/db")
	b.wantPresent("pvc/data-db-0", "secret/set")
	b.kdag("delete", "--name", "set", "--yes", "--delete-data")
	b.wantGone("pvc/data-db-0", "secret/set")
}

func TestAStatefulSetThatComesBackKeepsItsClaims(t *testing.T) {
	long.Test(t)
	b := shared(t).in("claims-return")
	file := b.file(database(1, ""))
	b.kdag("apply", "--name", "set", file)
	uid := b.get("pvc/data-db-0", "{.metadata.uid}")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantPresent("secret/set")
	for range 2 {
		b.kdag("apply", "--name", "set", "--yes", "--delete-data", file)
		b.wantPresent("pvc/data-db-0")
		b.wantField("pvc/data-db-0", "{.metadata.uid}", uid)
	}
}

func TestAStatefulSetThatOwnsAKeptClaimStays(t *testing.T) {
	b := shared(t).in("owned-claim")
	b.kdag("apply", "--name", "set", b.file(database(1, "whenDeleted: Delete, whenScaled: Delete")))
	b.eventually("the claim has its owner", func() bool { return b.get("pvc/data-db-0", "{.metadata.ownerReferences}") != "" })
	b.kubectl("annotate", "pvc/data-db-0", "kdag.dev/keep=true")
	b.kdag("delete", "--name", "set", "--yes", "--delete-data").hasLine("statefulset/db", "persistentvolumeclaim/data-db-0")
	b.wantPresent("statefulset/db", "pvc/data-db-0")
}

func TestTheVolumeOfAKeptClaimStays(t *testing.T) {
	b := shared(t).in("bound-volume")
	volume := object("v1", "PersistentVolume", "bound-volume", `spec: {storageClassName: '', capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  persistentVolumeReclaimPolicy: Delete, csi: {driver: disk.example.com, volumeHandle: d1}}`, nil)
	bound := strings.Replace(claim("data", keepMark), "spec: {", "spec: {storageClassName: '', volumeName: bound-volume, ", 1)
	b.kdag("apply", "--name", "set", b.file(volume, bound))
	b.kdag("delete", "--name", "set", "--yes", "--delete-data", "--timeout", "30s").hasLine("persistentvolume/bound-volume", "persistentvolumeclaim/data")
	b.wantPresent("pv/bound-volume", "pvc/data")
}

func TestAScaleDownThatTakesAClaimNeedsDeleteData(t *testing.T) {
	long.Test(t)
	b := shared(t).in("scale-down")
	b.kdag("apply", "--name", "set", b.file(database(2, "whenScaled: Delete")))
	fewer := b.file(database(1, "whenScaled: Delete"))
	b.exits(2, "apply", "--name", "set", "--yes", fewer).has("data-db-1", "--delete-data").lacks("data-db-0")
	b.wantField("statefulset/db", "{.spec.replicas}", "2")

	b.kubectl("annotate", "pvc/data-db-1", "kdag.dev/keep=true")
	b.exits(2, "apply", "--name", "set", "--yes", "--delete-data", fewer).has("data-db-1")
	b.wantField("statefulset/db", "{.spec.replicas}", "2")

	b.kubectl("annotate", "pvc/data-db-1", "kdag.dev/keep-")
	b.kdag("apply", "--name", "set", "--yes", "--delete-data", fewer)
	b.eventually("the claim is gone", func() bool { return !b.exists("pvc/data-db-1") })
	b.wantPresent("pvc/data-db-0")
}

func TestAScaleDownThatRetainsItsClaimsNeedsNoFlag(t *testing.T) {
	b := shared(t).in("scale-down-retain")
	b.kdag("apply", "--name", "set", b.file(database(2, "whenDeleted: Delete")))
	b.kdag("apply", "--name", "set", b.file(database(1, "whenDeleted: Delete")))
	b.wantField("statefulset/db", "{.spec.replicas}", "1")
	b.wantPresent("pvc/data-db-0", "pvc/data-db-1")
}
