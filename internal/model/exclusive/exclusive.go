// Package exclusive finds what only one object can have at a time: a port, an address, a host and path.
package exclusive

import (
	"cmp"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// Of names each such thing that an object has or asks for, such as "node port 30080".
func Of(obj *object.Object) (held []string) {
	spec := field.Map(obj.Object, "spec")
	switch kind := obj.ID.GroupKind(); {
	case kind == kinds.Service:
		held = ofService(spec)
	case kind == kinds.Ingress:
		held = ofIngress(obj)
	case kinds.IsWorkload(kind) && kind != kinds.Job && kind != kinds.CronJob:
		held = hostPorts(podSpec(obj))
	}
	slices.Sort(held)
	return slices.Compact(held)
}

func ofService(spec map[string]any) (held []string) {
	ports := []int64{field.Int(spec, 0, "healthCheckNodePort")}
	for _, port := range field.Maps(spec, "ports") {
		ports = append(ports, field.Int(port, 0, "nodePort"))
	}
	for _, port := range ports {
		if port != 0 {
			held = append(held, fmt.Sprint("node port ", port))
		}
	}
	for _, address := range append(field.Strings(spec, "clusterIPs"), field.String(spec, "clusterIP"), field.String(spec, "loadBalancerIP")) {
		if address != "" && address != "None" {
			held = append(held, "address "+address)
		}
	}
	return held
}

func ofIngress(ingress *object.Object) (held []string) {
	// A canary shares its host and path on purpose.
	if ingress.GetAnnotations()["nginx.ingress.kubernetes.io/canary"] == "true" {
		return nil
	}
	for _, rule := range field.Maps(ingress.Object, "spec", "rules") {
		for _, path := range field.Maps(rule, "http", "paths") {
			held = append(held, fmt.Sprintf("host %s and path %s", cmp.Or(field.String(rule, "host"), "*"), cmp.Or(field.String(path, "path"), "/")))
		}
	}
	return held
}

func podSpec(workload *object.Object) map[string]any {
	if workload.ID.GroupKind() == kinds.Pod {
		return field.Map(workload.Object, "spec")
	}
	return field.Map(workload.Object, "spec", "template", "spec")
}

func hostPorts(pod map[string]any) (held []string) {
	for _, container := range field.Maps(pod, "containers") {
		for _, port := range field.Maps(container, "ports") {
			number := field.Int(port, 0, "hostPort")
			if field.Bool(pod, "hostNetwork") {
				number = field.Int(port, 0, "containerPort")
			}
			if number != 0 {
				held = append(held, fmt.Sprintf("host port %d/%s", number, cmp.Or(field.String(port, "protocol"), "TCP")))
			}
		}
	}
	return held
}

// Apart reports two objects that can have the same thing: Ingresses of different classes, or workloads for different nodes.
func Apart(a, b *object.Object) bool {
	class := func(o *object.Object) string {
		return cmp.Or(field.String(o.Object, "spec", "ingressClassName"), o.GetAnnotations()["kubernetes.io/ingress.class"])
	}
	if class(a) != "" && class(b) != "" && class(a) != class(b) {
		return true
	}
	others := field.StringMap(podSpec(b), "nodeSelector")
	for key, value := range field.StringMap(podSpec(a), "nodeSelector") {
		if other, both := others[key]; both && other != value {
			return true
		}
	}
	return false
}

// Without returns a Service's body without the ports and addresses that are among held.
// The server hands these out before it validates, and so would never get to the rest.
func Without(service map[string]any, held []string) map[string]any {
	spec := field.Map(service, "spec")
	taken := func(part map[string]any) bool {
		return slices.ContainsFunc(ofService(part), func(name string) bool { return slices.Contains(held, name) })
	}
	if len(ofService(spec)) == 0 {
		return service
	}
	for _, names := range [][]string{{"healthCheckNodePort"}, {"clusterIP", "clusterIPs"}} {
		part := map[string]any{}
		for _, name := range names {
			part[name] = spec[name]
		}
		if taken(part) {
			for _, name := range names {
				spec = payload.Without(spec, name)
			}
		}
	}
	var ports []any
	for _, port := range field.Maps(spec, "ports") {
		if taken(map[string]any{"ports": []any{port}}) {
			port = payload.Without(port, "nodePort")
		}
		ports = append(ports, port)
	}
	if ports != nil {
		spec = payload.With(spec, ports, "ports")
	}
	return payload.With(service, spec, "spec")
}
