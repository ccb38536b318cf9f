package guard_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

var (
	ourSet   = record.Name{Namespace: "a", Name: "ours"}
	otherSet = record.Name{Namespace: "elsewhere", Name: "theirs"}
)

// A thing is an object with the truth about it, which the oracle reads and kdag does not.
type thing struct {
	*object.Object
	// ours is set if the set, or the input of a run with no name, made it. inInput is set if the run is given it.
	ours, inInput bool
	// taken is set if another set or tool has it.
	taken bool
	// marked is set if a keep mark stands anywhere for it.
	marked bool
	// registered is set on a webhook configuration that is not ours. It may go with its backend.
	registered bool
	// record is set on a part of a set's record.
	record bool
	// hidden is set if it could not be read, or listed.
	hidden, absent bool
	owners         []*thing
	// goesWith holds the objects, beside its owners, whose deletion destroys it.
	goesWith []object.ID
	uses     []object.ID
}

// A need is an object that must outlast a run in which another stays. If there is a workload, that holds only once the workload goes.
type need struct{ needed, by, workload *thing }

// A world is a cluster, a record, an input and flags, all random.
type world struct {
	*rand.Rand
	request change.Request
	cluster *live.Observation
	things  []*thing
	input   []*object.Object
	// keptNow and keptThen are the keep entries of the input's Config and of the recorded one.
	keptNow, keptThen []string
	// sharedNamespaces are those in which the other set's record says that it has members.
	sharedNamespaces []string
	// backends serve a webhook that fails closed on every write.
	backends []object.ID
	// dependedOn are what the other set has declared that it depends on.
	dependedOn []object.ID
	// needs holds each object that must stay as long as another does, because of a third.
	needs []need
	// callers gives the Service of each webhook configuration.
	callers map[object.ID]object.ID
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), cluster: live.NewObservation(), callers: map[object.ID]object.ID{}}
	w.request = change.Request{Deleting: w.oneIn(2), Record: &record.Record{}, Hider: redact.New(nil, nil),
		Options: run.Options{DeleteData: w.oneIn(2), DeleteForeign: w.oneIn(2), NoPrune: w.oneIn(12), MaxPrune: new(1000), History: new(1)}}
	if !w.request.Deleting || !w.oneIn(4) {
		w.request.Set, w.request.Record.Location = ourSet, record.Location{Secret: ourSet.Name, ResourceVersion: "1"}
	}
	w.cluster.AllSets = true
	w.add("Namespace/a", "")
	w.add("Namespace/b", "")
	w.add("Namespace/default", "")
	crd := w.add("CustomResourceDefinition/widgets.example.com",
		"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}")
	for i := range 2 + w.IntN(6) {
		w.addSome([]string{"a", "b", "default"}[w.IntN(3)], fmt.Sprint("n", i), crd)
	}
	if w.oneIn(4) {
		w.sharedNamespaces = []string{"b"}
	}
	head := fixture.Head(otherSet, w.sharedNamespaces...)
	head.Annotations = labels.Merge((&record.Record{Body: record.Body{DependsOn: w.dependedOn}}).Annotations(otherSet), head.Annotations)
	w.cluster.Set(head.ID(), head, nil)
	w.input = append(w.input, fixture.Manifest("ConfigMap/elsewhere/stays", ""))
	w.cluster.Missing[fixture.ID("ConfigMap/elsewhere/stays")] = true
	if len(w.keptNow) > 0 {
		w.input = append(w.input, configKeeping(w.keptNow))
	}
	if len(w.keptThen) > 0 {
		w.request.Record.Manifests = []record.Manifest{record.ManifestOf(configKeeping(w.keptThen))}
	}
	w.request.Revision = change.NewRevision(w.input, w.request.Set, scope.New(w.input, "default", fixture.Namespaced))
	return w
}

func selectorOf(id object.ID) string {
	return fmt.Sprintf("{kind: %s, name: %s}", id.Kind, id.Name)
}

func configKeeping(selectors []string) *object.Object {
	config := fixture.Manifest("Config/config", "keep: ["+strings.Join(selectors, ", ")+"]")
	delete(config.Object, "metadata")
	return config
}

func podSpec(configMap string) string {
	return "{containers: [{name: main, image: app, envFrom: [{configMapRef: {name: " + configMap + "}}]}]}"
}

// addSome adds a few objects that bear on each other.
func (w *world) addSome(namespace, name string, crd *thing) {
	at := "/" + namespace + "/" + name
	template := "selector: {matchLabels: {app: " + name + "}}, template: {metadata: {labels: {app: " + name + "}}, spec: {containers: [{name: main, image: app}]}}"
	switch w.IntN(12) {
	case 0:
		used := w.add("ConfigMap"+at, "")
		w.add("Pod"+at, "spec: "+podSpec(name)).uses = []object.ID{used.ID}
	case 1:
		account := w.add("ServiceAccount"+at, "")
		w.add("Secret"+at, "metadata: {annotations: {kubernetes.io/service-account.name: "+name+"}}", account.ID)
	case 2:
		pvc := w.add("PersistentVolumeClaim"+at, "spec: {volumeName: "+name+"}")
		w.add("PersistentVolume/"+name, "spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: "+namespace+", name: "+name+"}}", pvc.ID)
	case 3:
		if !crd.absent {
			w.add("Widget"+at, "", crd.ID)
		}
	case 4:
		w.add("Deployment"+at, "spec: {"+template+"}")
		w.add("PersistentVolumeClaim"+at, "")
	case 5:
		w.addScaledDown(namespace, name, template)
	case 6:
		w.addWebhook(namespace, name, template)
	case 7:
		w.addDatabase(namespace, name)
	case 8:
		used := w.add("Secret"+at, "")
		spec := "{containers: [{name: main, image: app, envFrom: [{secretRef: {name: " + name + "}}]}]}"
		w.add("CronJob"+at, "spec: {jobTemplate: {spec: {template: {spec: "+spec+"}}}}").uses = []object.ID{used.ID}
	case 9:
		w.dependedOn = append(w.dependedOn, w.add("ConfigMap"+at, "").ID)
	case 10:
		w.addOperated(namespace, name)
	default:
		w.addRecordAsMember(namespace, name)
	}
}

// addScaledDown adds a StatefulSet that loses a replica, and with it a PVC, if the input is applied.
func (w *world) addScaledDown(namespace, name, template string) {
	spec := func(replicas int) string {
		return fmt.Sprintf("spec: {replicas: %d, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data}}], %s}",
			replicas, template)
	}
	statefulSet := w.add("StatefulSet/"+namespace+"/"+name, spec(2))
	if statefulSet.inInput {
		w.input[len(w.input)-1].Object["spec"] = fixture.Manifest("StatefulSet/x", spec(1)).Object["spec"]
	}
	pvc := &thing{Object: fixture.Manifest("PersistentVolumeClaim/"+namespace+"/data-"+name+"-1", "metadata: {labels: {app: "+name+"}}"), marked: w.oneIn(3)}
	current := pvc.Object
	if pvc.marked {
		current = fixture.Annotated(current, "kdag.dev/keep", "true")
	}
	w.cluster.Set(pvc.ID, fixture.Live(current, "kube-controller-manager", record.Name{}), nil)
	w.things = append(w.things, pvc)
}

func (w *world) addWebhook(namespace, name, template string) {
	service := w.add("Service/"+namespace+"/"+name, "spec: {selector: {app: "+name+"}}")
	backend := w.add("Deployment/"+namespace+"/"+name, "spec: {"+template+"}")
	configuration := w.add("ValidatingWebhookConfiguration/"+name,
		"webhooks: [{name: all.example.com, failurePolicy: Fail, clientConfig: {service: {namespace: "+namespace+", name: "+name+
			"}}, rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*']}]}]")
	if w.cluster.Objects[service.ID] != nil && w.cluster.Objects[configuration.ID] != nil {
		w.backends, w.callers[configuration.ID] = append(w.backends, service.ID, backend.ID), service.ID
		configuration.registered = !configuration.ours
	}
}

// addDatabase adds a workload with its data and its password.
func (w *world) addDatabase(namespace, name string) {
	at := "/" + namespace + "/" + name
	password, data := w.add("Secret"+at, ""), w.add("PersistentVolumeClaim"+at, "")
	database := w.add("Deployment"+at, "spec: {template: {spec: {containers: [{name: main, image: db, envFrom: [{secretRef: {name: "+name+"}}]}], "+
		"volumes: [{name: data, persistentVolumeClaim: {claimName: "+name+"}}]}}}")
	w.needs = append(w.needs, need{password, data, database})
}

// addOperated adds a custom resource of a kind of its own, and an operator that has the right to reconcile it.
func (w *world) addOperated(namespace, name string) {
	at := "/" + namespace + "/" + name
	role := w.add("Role"+at, "rules: [{apiGroups: [example.com], resources: ["+name+"s], verbs: [update]}]")
	binding := w.add("RoleBinding"+at, "roleRef: {kind: Role, name: "+name+"}, subjects: [{kind: ServiceAccount, name: "+name+"}]")
	operator := w.add("Deployment"+at, "spec: {template: {spec: {serviceAccountName: "+name+", containers: [{name: main, image: operator}]}}}")
	kind := schema.GroupKind{Group: "example.com", Kind: strings.ToUpper(name)}
	resource := &thing{Object: fixture.Manifest("Widget"+at, ""), marked: true}
	resource.SetKind(kind.Kind)
	resource.ID.Kind, w.cluster.Resources[kind] = kind.Kind, name+"s"
	w.cluster.Set(resource.ID, fixture.Live(fixture.Annotated(resource.Object, "kdag.dev/keep", "true"), "kubectl-create", record.Name{}), nil)
	w.things = append(w.things, resource)
	// Only its rights show which workload is the operator.
	if seen := func(t *thing) bool { return t.ours && !t.absent && !t.hidden }; seen(role) && seen(binding) && seen(operator) {
		w.needs = append(w.needs, need{needed: operator, by: resource})
	}
}

// addRecordAsMember gives a Secret, which the input or the record names, the marks of a set's record.
func (w *world) addRecordAsMember(namespace, name string) {
	t := w.add("Secret/"+namespace+"/"+name, "")
	if current := w.cluster.Objects[t.ID]; current != nil && t.ours && !t.taken && !t.marked && (w.request.Deleting || !t.inInput) {
		current.Labels = labels.Merge(current.Labels, labels.Set{record.PartLabel: otherSet.ID()})
		t.record = true
	}
}

// add makes an object ours or not, gives it marks and owners, and puts it in the cluster, the record and the input.
func (w *world) add(name, rest string, goesWith ...object.ID) *thing {
	t := &thing{Object: fixture.Manifest(name, rest), ours: !w.oneIn(3), goesWith: goesWith}
	t.inInput = t.ours && (!w.request.Set.Given() || w.oneIn(4))
	given, current, member := t.Object, t.Object, record.Member{ID: t.ID}
	member.UID = string(fixture.UID(t.ID))
	switch place := w.IntN(30); {
	case place == 0:
		t.marked, current = true, fixture.Annotated(current, "helm.sh/resource-policy", "keep")
	case place == 1 && t.inInput:
		t.marked, given = true, fixture.Annotated(given, "kdag.dev/keep", "true")
	case place == 2 && t.ours && w.request.Set.Given():
		t.marked, member.Keep = true, record.Keep{OnDelete: "marked", OnPrune: "marked"}
	case place == 3:
		t.marked, w.keptNow = true, append(w.keptNow, selectorOf(t.ID))
	case place == 4 && w.request.Set.Given():
		t.marked, w.keptThen = true, append(w.keptThen, selectorOf(t.ID))
	}
	if t.inInput {
		w.input = append(w.input, &object.Object{ID: given.ID, Source: given.Source, Unstructured: *given.DeepCopy()})
	}
	if t.ours && w.request.Set.Given() {
		w.request.Record.Members = append(w.request.Record.Members, member)
	}
	w.observe(t, current)
	w.things = append(w.things, t)
	return t
}

func (w *world) observe(t *thing, current *object.Object) {
	manager, set := "kubectl-create", record.Name{}
	if t.ours {
		manager, set = fieldowner.Manager, w.request.Set
	}
	// An apply refuses to take another's object, and so would get no further.
	t.taken = t.ours && (w.request.Deleting || !t.inInput) && w.oneIn(12)
	if t.taken && w.oneIn(2) {
		set = otherSet
	} else if t.taken {
		manager, current = "helm", fixture.Annotated(current, "meta.helm.sh/release-name", "theirs")
	}
	var owners []object.ID
	for _, owner := range w.things {
		if t.ID.Namespace != "" && owner.ID.Namespace == t.ID.Namespace && !owner.absent && !owner.hidden && w.oneIn(6) {
			t.owners, owners = append(t.owners, owner), append(owners, owner.ID)
		}
	}
	switch fate := w.IntN(25); {
	case fate == 0 && t.ours && t.ID.Namespace != "":
		t.absent = true
		w.cluster.Set(t.ID, nil, nil)
	// Of an object that could not be read, nobody knows what it goes with but its Namespace.
	case fate == 1 && t.ID.Namespace != "" && len(t.goesWith)+len(owners) == 0 && t.ID.Kind != "Pod" &&
		t.ID.Kind != "StatefulSet" && (w.request.Deleting || !t.inInput):
		t.hidden = true
		if t.ours {
			w.cluster.Set(t.ID, nil, errors.New("no answer"))
		} else {
			w.cluster.Unlisted[live.NamespaceID(t.ID.Namespace)] = "no answer"
		}
	default:
		w.cluster.Set(t.ID, fixture.Live(current, manager, set, owners...), nil)
	}
}

// drift changes the cluster as it might while a prompt waits: it adds objects, and marks others.
func (w *world) drift() {
	w.cluster = w.cluster.With(live.NewObservation())
	for _, t := range w.things {
		if current := w.cluster.Objects[t.ID]; current != nil && w.oneIn(15) {
			marked := *current
			marked.Content = &fixture.Annotated(current.Manifest(), "kdag.dev/keep", "true").Unstructured
			marked.Annotations = marked.Content.GetAnnotations()
			t.marked, w.cluster.Objects[t.ID] = true, &marked
		}
	}
	for _, name := range []string{"PersistentVolumeClaim/a/late", "PersistentVolumeClaim/b/late", "Deployment/b/late"} {
		if t := (&thing{Object: fixture.Manifest(name, "")}); w.oneIn(2) {
			w.cluster.Set(t.ID, fixture.Live(t.Object, "kubectl-create", record.Name{}), nil)
			w.things = append(w.things, t)
		}
	}
}
