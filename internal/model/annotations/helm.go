package annotations

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

var helmPhases = map[string][]Phase{
	"pre-install":   {PreInstall},
	"pre-upgrade":   {PreUpgrade},
	"post-install":  {PostInstall},
	"post-upgrade":  {PostUpgrade},
	"pre-delete":    {PreDelete},
	"post-delete":   {PostDelete},
	"pre-rollback":  {PreRollback},
	"post-rollback": {PostRollback},
	"test":          nil,
	"test-success":  nil,
	"test-failure":  nil,
}

// The annotations by which Helm knows the objects of a release.
const (
	HelmReleaseName      = "meta.helm.sh/release-name"
	HelmReleaseNamespace = "meta.helm.sh/release-namespace"
)

// ManagedByLabel has the value "Helm" on the objects of a release.
const ManagedByLabel = "app.kubernetes.io/managed-by"

// BelongsTo reports whether an object's annotations say that it belongs to a release.
func BelongsTo(values map[string]string, release *object.Release) bool {
	return values[HelmReleaseName] == release.Name && values[HelmReleaseNamespace] == release.Namespace
}

// The annotations of a Helm hook.
const (
	HelmHook   = "helm.sh/hook"
	HelmWeight = "helm.sh/hook-weight"
	HelmPolicy = "helm.sh/hook-delete-policy"
)

var helmPolicies = []string{"before-hook-creation", "hook-succeeded", "hook-failed"}

func readHelm(r *reader) {
	const hook = HelmHook
	// Helm knows only "keep" here, and werf reads a list.
	r.resourcePolicy("helm.sh/resource-policy")
	r.CreateOnly = r.CreateOnly || r.object.CreateOnly
	if r.object.FromCRDs {
		r.keep(InChartCRDs)
	}
	// Helm 2 needed crd-install to put a CRD first, which the crd rule does anyway.
	if r.is(hook, "crd-install") && !r.inChart() {
		return
	}
	if r.Hook == nil && r.has(hook) {
		if r.object.Release != nil {
			r.tolerateAsHelm()
		}
		r.hook(hook, helmPhases, HelmPolicy, helmPolicies[0], helmPolicies[1], helmPolicies[2])
		r.Hook.Loose, r.Hook.Lasts = true, !kinds.RunsOnce(r.object.GroupVersionKind().GroupKind()) && r.object.GetGenerateName() == ""
	}
	switch {
	case r.has(werfWeight): // which outranks it, for werf
	case r.Hook != nil:
		r.wave(HelmWeight)
	case r.has(HelmWeight) && !r.inChart():
		r.warn(HelmWeight, "kdag does not honour this on an object that is no hook")
	}
}

// inChart reports whether kdag rendered the object from a chart. Its annotations then mean what they mean to Helm.
func (r *reader) inChart() bool { return r.object.Release != nil && r.object.Release.Revision > 0 }

// forHelm leaves out Argo CD's hooks, which charts carry for those who deploy them with Argo CD.
func forHelm(annotations map[string]string) map[string]string {
	_, isHook := annotations[HelmHook]
	annotations = maps.Clone(annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "argocd.argoproj.io/hook") || isHook && key == "argocd.argoproj.io/sync-wave"
	})
	return annotations
}

// tolerateAsHelm gives malformed values the meaning that Helm gives them, since the user cannot edit a chart.
func (r *reader) tolerateAsHelm() {
	r.annotations = maps.Clone(r.annotations)
	for name := range strings.SplitSeq(r.annotations[HelmHook], ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if _, known := helmPhases[name]; !known {
			r.warn(HelmHook, "%q is no phase, so the object is never applied, as with Helm", name)
			r.annotations[HelmHook] = "test"
			break
		}
	}
	if _, err := strconv.Atoi(strings.TrimSpace(r.annotations[HelmWeight])); err != nil {
		delete(r.annotations, HelmWeight)
	}
	policies := slices.DeleteFunc(r.list(HelmPolicy), func(name string) bool { return !slices.Contains(helmPolicies, strings.ToLower(name)) })
	r.annotations[HelmPolicy] = strings.ToLower(strings.Join(policies, ","))
}

// IsHook reports whether an object is annotated as a hook of Helm or of Argo CD, whatever its phases.
func IsHook(o *object.Object) bool {
	return o.HasAnnotation(HelmHook) || o.HasAnnotation("argocd.argoproj.io/hook")
}

// HelmPhases gives the phases of a Helm hook as they are written, in lower case.
func HelmPhases(o *object.Object) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(field.String(o.Object, "metadata", "annotations", HelmHook), ",", " ")))
}

// IsHelmTest reports a hook that only helm test runs. kdag never applies it.
func IsHelmTest(o *object.Object) bool {
	phases := HelmPhases(o)
	return len(phases) > 0 && !slices.ContainsFunc(phases, func(phase string) bool { return !strings.HasPrefix(phase, "test") })
}
