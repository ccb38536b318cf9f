package planner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"

	"kdag.dev/kdag/internal/model/payload"
)

// warnOfRepeatedKeys names each list item that is not sent, because a later one overrides it.
func (b builder) warnOfRepeatedKeys() {
	for _, n := range b.objects {
		repeats := payload.Repeats(n.Object)
		slices.SortFunc(repeats, func(a, b payload.Repeat) int { return slices.Compare(a.Path, b.Path) })
		for _, r := range repeats {
			if user := b.usesPortName(n, r.LostName); user != nil {
				b.faults = append(b.faults, object.Fault{Source: n.Object.SourceOf(r.Path...), Message: fmt.Sprintf(
					"%s has the port %s twice, and an apply can send only one; %s uses the name %s, so remove the other", n.ID.Short(), r.Key, user.ID.Short(), r.LostName)})
			}
			b.warn("repeated-key", n.ID, n.Object.SourceOf(r.Path...), "%s has %s more than once in %s, and the last one counts",
				n.ID.Short(), r.Key, r.Path[len(r.Path)-2])
		}
	}
}

// usesPortName returns a Service that selects a workload and targets a port by name, or the workload if its own probes do, or nil.
func (b builder) usesPortName(workload *node, name string) *node {
	if name == "" {
		return nil
	}
	for _, service := range b.all(kinds.Service) {
		if slices.ContainsFunc(field.Maps(service.Object.Object, "spec", "ports"), func(port map[string]any) bool { return port["targetPort"] == name }) &&
			slices.Contains(b.selectedWorkloads(service), workload) {
			return service
		}
	}
	if text, _ := json.Marshal(workload.Object.Object); bytes.Contains(text, fmt.Appendf(nil, `"port":%q`, name)) {
		return workload
	}
	return nil
}
