package planner_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var pruneCases = map[string]struct {
	leaving, remaining []string
	deleteData         bool
	want               []string
}{
	"what pods cannot start without stays": {
		leaving: []string{doc("Secret tls"), doc("Secret pull"), doc("Secret unused"), doc("ConfigMap optional")},
		remaining: []string{workload("Deployment a", mountsCert),
			workload("Deployment b", "imagePullSecrets: [{name: pull}], volumes: [{name: v, configMap: {name: optional, optional: true}}]")},
		want: []string{"keep secret/tls", "keep secret/pull", "prune secret/unused", "prune configmap/optional"}},
	"the Namespace and CRD of what remains stay": {
		leaving:   []string{doc("Namespace shop"), doc("Namespace empty"), widgets("")},
		remaining: []string{doc("Widget shop/w")},
		want:      []string{"keep namespace/shop", "keep crd/widgets.example.com", "prune namespace/empty"}},
	"a declared dependency stays, with what it uses": {
		leaving:   []string{workload("Deployment db", mountsCert), doc("Secret tls"), workload("Deployment old", "")},
		remaining: []string{doc("ConfigMap c, annotations: {kdag.dev/after: deployment/db}")},
		want:      []string{"keep deployment/db", "keep secret/tls", "prune deployment/old"}},
	"a Certificate whose Secret is mounted stays, with its issuer": {
		leaving:   []string{doc("Certificate default/c", certificate), doc("Issuer default/ca"), doc("Issuer default/old")},
		remaining: []string{workload("Deployment web", mountsCert)},
		want:      []string{"keep certificate/c", "keep issuer/ca", "prune issuer/old"}},
	"a ServiceAccount in use stays, and its binding does not": {
		leaving:   []string{doc("ServiceAccount system/a"), grant("a", "", "pods", "get")},
		remaining: []string{workload("Deployment system/web", "serviceAccountName: a")},
		want:      []string{"keep serviceaccount/a", "prune clusterrole/a", "prune clusterrolebinding/a"}},
	"a webhook's only backend stays": {
		leaving:   []string{backend("v", "")},
		remaining: []string{webhook("Validating", "v", "secrets", "")},
		want:      []string{"keep service/v", "keep deployment/v"}},
	"a webhook's renamed backend is pruned": {
		leaving:   []string{strings.Replace(workload("Deployment system/v", ""), "name: v,", "name: old,", 1)},
		remaining: []string{webhook("Validating", "v", "secrets", ""), backend("v", "")},
		want:      []string{"prune deployment/old"}},
	"a PVC stays by default": {
		leaving:   []string{doc("PersistentVolumeClaim c")},
		remaining: []string{doc("ConfigMap c")},
		want:      []string{"keep persistentvolumeclaim/c"}},
	"the PVCs of a remaining StatefulSet stay even with DeleteData": {
		leaving: []string{doc("PersistentVolumeClaim data-db-0", "spec: {volumeName: v}"), doc("PersistentVolume v"), doc("PersistentVolumeClaim data-db-old"),
			doc("PersistentVolumeClaim other/data-db-0"), doc("StatefulSet cache", pvcTemplates), doc("PersistentVolumeClaim data-cache-0")},
		remaining:  []string{doc("StatefulSet db", pvcTemplates)},
		deleteData: true,
		want: []string{"keep persistentvolumeclaim/data-db-0", "keep persistentvolume/v", "prune persistentvolumeclaim/data-db-old",
			"prune other/persistentvolumeclaim/data-db-0", "prune statefulset/cache", "prune persistentvolumeclaim/data-cache-0"}},
	"a keep annotation and the remaining Config are honoured": {
		leaving:   []string{doc("ConfigMap marked, annotations: {kdag.dev/keep: 'true'}"), doc("ConfigMap listed"), doc("ConfigMap other")},
		remaining: []string{doc("Config c", "keep: [{name: listed}]")},
		want:      []string{"keep configmap/marked", "keep configmap/listed", "prune configmap/other"}},
	"a delete hook is pruned, and not run": {
		leaving:   []string{workload("Job j, annotations: {helm.sh/hook: pre-delete}", ""), doc("ConfigMap old")},
		remaining: []string{doc("ConfigMap c")},
		want:      []string{"prune job/j", "prune configmap/old"}},
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	for name, c := range pruneCases {
		t.Run(name, func(t *testing.T) {
			plan, err := planner.Prune(load(t, c.leaving...), load(t, c.remaining...), planner.Options{DeleteData: c.deleteData})
			if err != nil {
				t.Fatal(err)
			}
			wantSteps(t, plan, c.want...)
		})
	}
}

func TestPruneFollowsTheDeleteRules(t *testing.T) {
	plan, err := planner.Prune(load(t, doc("Namespace shop"), doc("Secret shop/tls"), workload("Deployment shop/web", mountsCert)), nil, planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantEdges(t, plan, "shop/secret/tls > shop/deployment/web in-use gone", "namespace/shop > shop/secret/tls namespace gone")
}

func TestPruneReadsTheSnapshot(t *testing.T) {
	leaving := load(t, doc("ConfigMap owner"), doc("ConfigMap present"), doc("ConfigMap absent"))
	remaining := load(t, doc("Secret child"))
	live := map[object.ID]*metav1.PartialObjectMetadata{}
	for _, obj := range slices.Concat(leaving, remaining) {
		if name := obj.ID.Name; name != "absent" {
			live[obj.ID] = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: obj.ID.Namespace, UID: types.UID(name)}}
		}
	}
	live[remaining[0].ID].OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: "owner"}}
	plan, err := planner.Prune(leaving, remaining, planner.Options{Cluster: planner.Snapshot{Live: live}})
	if err != nil {
		t.Fatal(err)
	}
	wantSteps(t, plan, "keep configmap/owner", "prune configmap/present", "unchanged configmap/absent")
}
