package fieldowner

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/live"
)

// A tool is another deployer, known by a label or an annotation that it puts on its objects.
type tool struct {
	// code starts an InstallerID. Records store it, so it never changes.
	code, key string
	managers  []string
}

func (t tool) writes(e metav1.ManagedFieldsEntry) bool {
	return e.Subresource == "" && (slices.Contains(t.managers, e.Manager) || t.key == helm.key && strings.Contains(strings.ToLower(e.Manager), "helm"))
}

const (
	argoTrackingID = "argocd.argoproj.io/tracking-id"
	instanceLabel  = "app.kubernetes.io/instance"
)

var (
	// Flux's helm-controller is Helm inside.
	helm = tool{"helm", "meta.helm.sh/release-name", []string{"helm", "Helm", "helm-controller"}}
	kapp = tool{"kapp", kappApp, []string{"kapp"}}

	argoManagers = []string{"argocd-controller", "argocd-application-controller"}
	tools        = []tool{
		helm, kapp,
		{"argocd", argoTrackingID, argoManagers},
		{"argocd", "argocd.argoproj.io/instance", argoManagers},
		{"argocd", instanceLabel, argoManagers},
		{"flux-kustomization", "kustomize.toolkit.fluxcd.io/name", []string{"kustomize-controller"}},
		{"flux-helmrelease", "helm.toolkit.fluxcd.io/name", []string{"helm-controller"}},
	}
)

// deployerNames are the words by which a deployer's manager is known, whatever a setup adds to them.
var deployerNames = []string{"helm", "argocd", "argo-cd", "kustomize-controller", "kapp"}

// deployer reports an entry of Helm, kapp, Argo CD or Flux. A program that embeds one
// writes under its own name, and is known by the mark that it wrote with the manifest.
func deployer(e metav1.ManagedFieldsEntry) bool {
	if e.Manager == Manager || Manual(e.Manager) || e.Manager == controllerManager {
		return false
	}
	name := strings.ToLower(e.Manager)
	return slices.ContainsFunc(deployerNames, func(word string) bool { return strings.Contains(name, word) }) ||
		slices.ContainsFunc(tools, func(t tool) bool { return t.key != instanceLabel && mentions(e, t.key) })
}

// provisioners are the words by which the manager of an infrastructure tool is known. Ansible writes as OpenAPI-Generator.
var provisioners = []string{"terraform", "hashicorp", "opentofu", "pulumi", "openapi-generator", "ansible", "kpt", "werf", "tanka"}

// Deployed reports whether a person or a deploy tool has written an object, and not only controllers.
func Deployed(current *live.Object) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		isProvisioner := slices.ContainsFunc(provisioners, func(word string) bool { return strings.Contains(strings.ToLower(e.Manager), word) })
		return e.Subresource == "" && (Manual(e.Manager) || ours(e) || deployer(e) || isProvisioner)
	})
}

// An InstallerID names what a deployer has installed, as TOOL/NAME, such as helm/shop. The zero value is none.
type InstallerID string

var unitNames = map[string]string{"helm": "Helm release", "kapp": "kapp app", "argocd": "Argo CD application",
	"flux-kustomization": "Flux Kustomization", "flux-helmrelease": "Flux HelmRelease"}

// Describe gives words such as "Helm release shop", or "" for none.
func (id InstallerID) Describe() string {
	code, name, _ := strings.Cut(string(id), "/")
	return strings.TrimSpace(unitNames[code] + " " + name)
}

// An Installer is another deployer's hold on an object. The zero value is none.
type Installer struct {
	ID InstallerID
	// Key is the label or annotation that shows the hold.
	Key string
	// Wrote is set when the tool owns fields of the object. Without it, a
	// controller may only have copied the mark from the object's owner.
	Wrote bool
}

// HelmOrKapp reports whether the installer is one whose objects an apply refuses without --adopt.
func (i Installer) HelmOrKapp() bool { return i.Key == helm.key || i.Key == kapp.key }

// InstallerOf finds the Helm release, kapp app, Argo CD application or Flux
// object that has an object. A mark that only kdag applied is part of the manifest, and no hold.
func InstallerOf(current *live.Object) Installer {
	for _, t := range tools {
		name := t.nameOn(current)
		if name == "" {
			continue
		}
		wrote := slices.ContainsFunc(current.ManagedFields, t.writes)
		applied := slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return ours(e) && mentions(e, t.key) })
		if wrote || !applied {
			return Installer{InstallerID(t.code + "/" + name), t.key, wrote}
		}
	}
	return Installer{}
}

func (t tool) nameOn(current *live.Object) string {
	value := cmp.Or(current.Annotations[t.key], current.Labels[t.key])
	switch t.key {
	case argoTrackingID:
		// The value is APP:GROUP/KIND:NAMESPACE/NAME. Argo CD ignores a copy on another object.
		application, object, _ := strings.Cut(value, ":")
		if !strings.Contains(object, "/"+current.Kind+":") || !strings.HasSuffix(object, "/"+current.Name) {
			return ""
		}
		return application
	case instanceLabel:
		// Most charts set this label too, so it counts only where Argo CD wrote it.
		if !slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return t.writes(e) && mentions(e, t.key) }) {
			return ""
		}
	}
	return value
}

// HandToHelm gives the JSON patch that makes kdag's fields Helm's, so that Helm's server-side apply meets no conflict. It is nil if kdag has none.
func HandToHelm(current *live.Object) ([]byte, error) {
	if !Applied(current) {
		return nil, nil
	}
	entry := current.ManagedFields[slices.IndexFunc(current.ManagedFields, ours)]
	fields := fieldsOf(entry)
	entries := slices.DeleteFunc(slices.Clone(current.ManagedFields), func(e metav1.ManagedFieldsEntry) bool {
		helms := e.Manager == helm.managers[0] && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
		if helms {
			fields = fields.Union(fieldsOf(e))
		}
		return helms || ours(e)
	})
	entry.Manager, entry.FieldsV1 = helm.managers[0], encode(fields)
	return entriesPatch(current, append(entries, entry))
}
