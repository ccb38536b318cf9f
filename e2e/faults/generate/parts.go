package generate

import (
	"fmt"
	"strings"

	"kdag.dev/kdag/manifest"
)

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

// part adds one object of the application.
func (b *builder) part() {
	space := pick(b, b.spaces...)
	in := b.revisionsWithin(space.In)
	var item *Item
	switch kind := pick(b, "ConfigMap", "Secret", "PersistentVolumeClaim", "Deployment", "Deployment", "StatefulSet",
		"Job", "instance", "instance", "instance"); kind {
	case "instance":
		if item = b.instance(space, in); item != nil {
			break
		}
		fallthrough
	case "ConfigMap":
		item = b.add("", "ConfigMap", space, in, `data: {revision: "REVISION"}`)
		b.mayKeep(item)
	case "Secret":
		item = b.add("", kind, space, in, `stringData: {password: "hidden-value-REVISION"}`)
		b.mayKeep(item)
	case "PersistentVolumeClaim":
		item = b.add("", kind, space, in, claimSpec)
	case "Job":
		item = b.job(space, in, "", b.volumes(space, in))
	default:
		item = b.workload(kind, space, in, b.volumes(space, in))
	}
	if b.oneIn(2) {
		b.place(item, b.earlier(item.In, func(*Item) bool { return true }))
	} else {
		b.place(item, nil)
	}
}

func (b *builder) mayKeep(item *Item) {
	if item.Kept = b.oneIn(5); item.Kept {
		mark := pick(b, [2]string{"kdag.dev/keep", "true"}, [2]string{"helm.sh/resource-policy", "keep"}, [2]string{"kapp.k14s.io/delete-strategy", "orphan"})
		item.annotations[mark[0]] = mark[1]
	}
}

// volumes gives a field of a pod's spec that mounts some earlier parts.
func (b *builder) volumes(space *Item, in Revisions) string {
	var volumes []string
	for _, source := range []struct{ kind, format string }{
		{"ConfigMap", "{name: config, configMap: {name: %s}}"},
		{"Secret", "{name: secret, secret: {secretName: %s}}"},
		{"PersistentVolumeClaim", "{name: claim, persistentVolumeClaim: {claimName: %s}}"},
	} {
		if item := b.earlier(in, func(i *Item) bool { return i.ID.Kind == source.kind && i.ID.Namespace == space.ID.Name }); item != nil {
			volumes = append(volumes, fmt.Sprintf(source.format, item.ID.Name))
		}
	}
	return "volumes: [" + strings.Join(volumes, ", ") + "]"
}

func (b *builder) workload(kind string, space *Item, in Revisions, podField string) *Item {
	item := b.add("apps", kind, space, in, "")
	item.body = workloadSpec(item.ID.Name, 1, 100*(1+b.random.IntN(6)), podField)
	if kind == "StatefulSet" && b.oneIn(2) {
		item.body += "\n  volumeClaimTemplates: [{metadata: {name: data}, " + claimSpec + "}]"
	}
	return item
}

func workloadSpec(name string, replicas, startMillis int, podField string) string {
	return fmt.Sprintf(`spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {sandbox.kdag.dev/start: %[3]dms, sandbox.kdag.dev/assume: "false"}}
    spec: {containers: [{name: main, image: "example.com/app:REVISION"}], %[4]s}`, name, replicas, startMillis, podField)
}

func (b *builder) job(space *Item, in Revisions, podAnnotation, podField string) *Item {
	return b.add("batch", "Job", space, in, fmt.Sprintf(`spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {%s}}
    spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/job:REVISION"}], %s}`, podAnnotation, podField))
}

// failingJob comes with a dependant, which the failure must hold back.
func (b *builder) failingJob() {
	b.FailingJob = b.job(b.spaces[0], Both, "CRASH", "")
	b.FailingJob.changes = true
	b.place(b.FailingJob, nil)
	held := b.add("", "ConfigMap", b.spaces[0], Both, "")
	b.place(held, b.FailingJob)
}

// foreigners are of the kinds for which a Namespace or a CRD must stay.
func (b *builder) foreigners() {
	foreign := func(group, kind string, space *Item, body string) {
		b.Foreign = append(b.Foreign, &Item{ID: manifest.ID{Group: group, Kind: kind, Namespace: space.ID.Name, Name: "foreign"}, body: body})
	}
	if space := pick(b, b.spaces...); space.In&First != 0 && b.oneIn(3) {
		foreign("apps", "Deployment", space, workloadSpec("foreign", 0, 100, ""))
		foreign("", "ConfigMap", space, "")
	}
	for _, crd := range b.crds {
		if !crd.Operated && crd.In&First != 0 && b.oneIn(2) {
			group, kind := defined(crd)
			foreign(group, kind, b.spaces[0], "")
		}
	}
}
