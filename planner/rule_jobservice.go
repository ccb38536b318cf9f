package planner

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

var (
	hostName = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9._-]*`)
	// A bare name is a common word, so it counts only where a host would stand.
	beforeHost = regexp.MustCompile(`(?i)(://|@|(^|\s)-h[ =]?|(host|hostname|server|addr|address)["']?\s*[=: ]\s*["']?)$`)
	afterHost  = regexp.MustCompile(`^:\d`)
)

// jobServiceRule holds a Job until the workloads behind each Service that it names are available,
// since a migration that cannot reach its database may fail for good. The edge is
// soft and the rule runs late, so that it gives way where the workload itself waits for the Job.
func jobServiceRule(b applyBuilder) {
	for _, job := range filter(b.objects, (*node).runsOnce) {
		for _, id := range hostsIn(b.settingsOf(job), job.ID.Namespace) {
			for _, workload := range b.selectedWorkloads(b.byID[id]) {
				if b.maySetUp(job, b.byID[id]) {
					break
				}
				e := Edge{Until: Serving, GiveUp: OnStall, Reason: "it names " + id.Short() + ", which selects this workload's pods"}
				b.infer(job, workload, e).quiet = true
				e.Until, e.Reason = Applied, "it names this Service"
				b.infer(job, b.byID[id], e).quiet = true
			}
		}
	}
}

// maySetUp reports whether a Service's pods may be waiting for a Job: the Job can write
// their certificate or settings, or it can reach them before they are ready, as to form a cluster.
func (x *index) maySetUp(job, service *node) bool {
	publishesEarly := field.Bool(service.Object.Object, "spec", "publishNotReadyAddresses")
	return publishesEarly || slices.ContainsFunc([]string{"secrets", "configmaps"}, func(resource string) bool {
		return slices.Contains(x.holders(right{namespace: service.ID.Namespace, resource: resource, verbs: "create update patch"}), job)
	})
}

// settingsOf gives the command lines and variables of an object's pods, and the entries of the ConfigMaps and Secrets that they use.
func (x *index) settingsOf(n *node) (texts []string) {
	for _, template := range n.pods {
		for _, container := range slices.Concat(field.Maps(template.Spec, "initContainers"), field.Maps(template.Spec, "containers")) {
			texts = append(texts, strings.Join(slices.Concat(field.Strings(container, "command"), field.Strings(container, "args")), " "))
			for _, variable := range field.Maps(container, "env") {
				texts = append(texts, field.String(variable, "name")+"="+field.String(variable, "value"))
			}
		}
	}
	for _, r := range n.references() {
		used := x.byID[r.ID]
		if used == nil || used.Object == nil || r.Pull || used.kind() != kinds.ConfigMap && used.kind() != kinds.Secret {
			continue
		}
		for _, name := range []string{"data", "stringData"} {
			entries := field.StringMap(used.Object.Object, name)
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				value := entries[key]
				if used.kind() == kinds.Secret && name == "data" {
					decoded, _ := base64.StdEncoding.DecodeString(value) // Load has checked it
					value = string(decoded)
				}
				texts = append(texts, key+"="+value)
			}
		}
	}
	return texts
}

// hostsIn lists the Services that texts could be naming, seen from a namespace.
func hostsIn(texts []string, namespace string) (ids []object.ID) {
	const lookBehind = 24
	for _, text := range texts {
		for _, at := range hostName.FindAllStringIndex(text, -1) {
			labels := strings.Split(strings.TrimRight(text[at[0]:at[1]], "."), ".")
			switch svc := slices.Index(labels, "svc"); {
			case svc >= 2: // a pod's name may come first
				ids = append(ids, idOf(kinds.Service, labels[svc-1], labels[svc-2]))
			case len(labels) == 2:
				ids = append(ids, idOf(kinds.Service, labels[1], labels[0]))
				if strings.HasSuffix(labels[0], "-0") {
					ids = append(ids, idOf(kinds.Service, namespace, labels[1]))
				}
			case len(labels) == 1 && (afterHost.MatchString(text[at[1]:]) || beforeHost.MatchString(text[max(0, at[0]-lookBehind):at[0]])):
				ids = append(ids, idOf(kinds.Service, namespace, labels[0]))
			}
		}
	}
	return ids
}
