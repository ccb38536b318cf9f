package pods

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A Reference is an object that pods use.
type Reference struct {
	ID object.ID
	// Use completes "its pods …", as in "mount".
	Use string
	// Optional is set when the pods start without it.
	Optional bool
	// Pull is set on a pull Secret. That is optional only while a node has the image.
	Pull bool
}

const pull = "pull images with"

// Environment is the Use of a Secret or a ConfigMap that sets variables.
const Environment = "read their environment from"

// References lists what the pods use, when they run in that namespace.
func (t Template) References(namespace string) []Reference {
	var found []Reference
	add := func(kind schema.GroupKind, namespace, name, use string, optional bool) {
		if name != "" {
			found = append(found, Reference{object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}, use, optional, use == pull})
		}
	}
	source := func(kind schema.GroupKind, from map[string]any, key, use string) {
		add(kind, namespace, field.String(from, key), use, field.Bool(from, "optional"))
	}
	add(kinds.ServiceAccount, namespace, t.Account(), "run as", false)
	add(kinds.PriorityClass, "", field.String(t.Spec, "priorityClassName"), "take their priority from", false)
	add(kinds.RuntimeClass, "", field.String(t.Spec, "runtimeClassName"), "run under", false)
	for _, volume := range field.Maps(t.Spec, "volumes") {
		source(kinds.Secret, field.Map(volume, "secret"), "secretName", "mount")
		source(kinds.Secret, field.Map(volume, "csi", "nodePublishSecretRef"), "name", "mount a volume with")
		source(kinds.ConfigMap, field.Map(volume, "configMap"), "name", "mount")
		source(kinds.PVC, field.Map(volume, "persistentVolumeClaim"), "claimName", "mount")
		for _, part := range field.Maps(volume, "projected", "sources") {
			source(kinds.Secret, field.Map(part, "secret"), "name", "mount")
			source(kinds.ConfigMap, field.Map(part, "configMap"), "name", "mount")
		}
	}
	for _, container := range slices.Concat(field.Maps(t.Spec, "initContainers"), field.Maps(t.Spec, "containers")) {
		for _, variable := range field.Maps(container, "env") {
			source(kinds.Secret, field.Map(variable, "valueFrom", "secretKeyRef"), "name", Environment)
			source(kinds.ConfigMap, field.Map(variable, "valueFrom", "configMapKeyRef"), "name", Environment)
		}
		for _, from := range field.Maps(container, "envFrom") {
			source(kinds.Secret, field.Map(from, "secretRef"), "name", Environment)
			source(kinds.ConfigMap, field.Map(from, "configMapRef"), "name", Environment)
		}
	}
	for _, secret := range field.Maps(t.Spec, "imagePullSecrets") {
		add(kinds.Secret, namespace, field.String(secret, "name"), pull, true)
	}
	return found
}

// hashSuffix is what kustomize's generators, and many charts, add to a name.
// kustomize uses only these characters. With all letters, a word such as postgresql would pass for a hash.
var hashSuffix = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$|-[0-9a-f]{8,}$`)

// WithoutHash returns the ID that all versions of a generated ConfigMap or Secret share, and any other ID as it is.
func WithoutHash(id object.ID) object.ID {
	if kind := id.GroupKind(); kind == kinds.ConfigMap || kind == kinds.Secret {
		id.Name = hashSuffix.ReplaceAllString(id.Name, "-")
	}
	return id
}
