package rehearsal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A setUp gives the sandbox what the set needs of a cluster, and does not hold.
type setUp struct {
	*Rehearsal
	report *Report
	client dynamic.Interface
	// own holds the objects that the set itself brings, and copies the others.
	own    map[object.ID]bool
	copies []*object.Object
}

func newSetUp(r *Rehearsal, report *Report) (*setUp, error) {
	client, err := dynamic.NewForConfig(r.Config)
	return &setUp{Rehearsal: r, report: report, client: client, own: idsOf(r.Old)}, err
}

func (s *setUp) provide(ctx context.Context) error {
	steps := []func(context.Context) error{s.standIn}
	if s.Live != nil {
		steps = []func(context.Context) error{s.copyNamespaces, s.copyClasses, s.copyCRDs, s.copyReferences}
	}
	for _, step := range append(steps, s.labelNodes) {
		if err := step(ctx); err != nil {
			return wrap("set the sandbox up", err)
		}
	}
	if len(s.copies) == 0 {
		return nil
	}
	options := executor.Options{Namespace: s.Options.Namespace, CreateNamespace: true, ForceConflicts: true, Hooks: planner.NoHooks}
	result, err := s.Sandbox.Apply(ctx, s.withSandboxRules(s.copies), options)
	if result == nil || ctx.Err() != nil {
		return wrap("set the sandbox up", cmp.Or(err, ctx.Err()))
	}
	for _, o := range result.Outcomes {
		if o.State.OK() {
			s.report.Copied = append(s.report.Copied, Entry{ID: o.ID})
		} else {
			s.report.NotInstalled = append(s.report.NotInstalled, Entry{ID: o.ID, Message: o.Message})
		}
	}
	return nil
}

// clusterBoundFields are left out of a copy, because they hold secret values or are valid only in the cluster that it is from.
var clusterBoundFields = map[schema.GroupKind][][]string{
	kinds.CRD:            {{"spec", "conversion"}},
	kinds.Secret:         {{"data"}, {"type"}},
	kinds.ServiceAccount: {{"secrets"}},
	kinds.RuntimeClass:   {{"scheduling"}},
	kinds.StorageClass:   {{"allowedTopologies"}},
	kinds.PVC:            {{"spec", "volumeName"}, {"spec", "storageClassName"}, {"spec", "selector"}, {"spec", "dataSource"}, {"spec", "dataSourceRef"}},
	kinds.Service:        {{"spec", "clusterIP"}, {"spec", "clusterIPs"}},
}

// add takes a copy with no tie to the cluster that it is from, and with no Secret value.
func (s *setUp) add(content map[string]any) {
	if content == nil {
		return
	}
	o := &object.Object{Unstructured: unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}}
	o.ID = object.ID{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	if s.own[o.ID] {
		return
	}
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	delete(labels, record.PartOfLabel)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return !strings.HasSuffix(key, "/is-default-class") && key != "api-approved.kubernetes.io"
	})
	o.Object["metadata"] = map[string]any{}
	o.SetName(o.ID.Name)
	o.SetNamespace(o.ID.Namespace)
	o.SetLabels(labels)
	o.SetAnnotations(annotations)
	for _, path := range clusterBoundFields[o.ID.GroupKind()] {
		unstructured.RemoveNestedField(o.Object, path...)
	}
	s.own[o.ID], s.copies = true, append(s.copies, o)
}

// read gives an object or a list of the live cluster, or nil. What may not be read is done without.
func (s *setUp) read(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := s.Live.Lookup(ctx, object.Lookup{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	if apierrors.IsForbidden(err) {
		s.report.NotInstalled = append(s.report.NotInstalled, Entry{Message: err.Error()})
		return nil, nil
	}
	return found, err
}

func (s *setUp) copy(ctx context.Context, apiVersion, kind, namespace, name string) error {
	found, err := s.read(ctx, apiVersion, kind, namespace, name)
	if name != "" {
		s.add(found)
	}
	for _, item := range field.Maps(found, "items") {
		if !strings.HasPrefix(field.String(item, "metadata", "name"), "system-") && field.String(item, "metadata", "name") != "standard" {
			s.add(item)
		}
	}
	return err
}

// copyNamespaces brings each with what admission reads: its labels, quotas and limits.
func (s *setUp) copyNamespaces(ctx context.Context) error {
	seen := map[string]bool{"": true}
	for _, o := range slices.Concat(s.Old, s.New) {
		if namespace := o.ID.Namespace; !seen[namespace] {
			seen[namespace] = true
			if err := errors.Join(s.copy(ctx, "v1", kinds.Namespace.Kind, "", namespace), s.copy(ctx, "v1", kinds.ResourceQuota.Kind, namespace, ""),
				s.copy(ctx, "v1", kinds.LimitRange.Kind, namespace, "")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *setUp) copyClasses(ctx context.Context) error {
	return errors.Join(s.copy(ctx, "storage.k8s.io/v1", kinds.StorageClass.Kind, "", ""), s.copy(ctx, "scheduling.k8s.io/v1", kinds.PriorityClass.Kind, "", ""),
		s.copy(ctx, "node.k8s.io/v1", kinds.RuntimeClass.Kind, "", ""), s.copy(ctx, "networking.k8s.io/v1", "IngressClass", "", ""))
}

// undefinedKinds gives the versions in which some objects use each custom kind that no old CRD defines.
func (s *setUp) undefinedKinds(objects []*object.Object) map[schema.GroupKind][]string {
	used := map[schema.GroupKind][]string{}
	for _, o := range objects {
		kind := o.GroupVersionKind()
		if !kinds.BuiltIn(kind.GroupKind()) && kind.GroupKind() != kinds.Config && !slices.Contains(used[kind.GroupKind()], kind.Version) {
			used[kind.GroupKind()] = append(used[kind.GroupKind()], kind.Version)
		}
	}
	for _, o := range s.Old {
		if o.ID.GroupKind() == kinds.CRD {
			delete(used, kinds.DefinedBy(o.Object))
		}
	}
	return used
}

const crdVersion = "apiextensions.k8s.io/v1"

func (s *setUp) copyCRDs(ctx context.Context) error {
	needed := s.undefinedKinds(slices.Concat(s.Old, s.New))
	if len(needed) == 0 {
		return nil
	}
	// Only a CRD tells the plural in its own name.
	all, err := s.read(ctx, crdVersion, kinds.CRD.Kind, "", "")
	for _, crd := range field.Maps(all, "items") {
		if needed[kinds.DefinedBy(crd)] != nil {
			s.add(crd)
		}
	}
	return err
}

// copyReferences brings what pods name, and what the set is declared to wait for.
func (s *setUp) copyReferences(ctx context.Context) error {
	wanted := referencesOf(slices.Concat(s.Old, s.New))
	maps.DeleteFunc(wanted, func(id object.ID, required bool) bool {
		return !required || id.Name == "default" || id.Name == "kube-root-ca.crt" || id.Namespace == ""
	})
	maps.Copy(wanted, awaitedBy(s.Old))
	maps.Copy(wanted, awaitedBy(s.New))
	_, served, err := s.Live.Capabilities(ctx)
	for _, id := range slices.SortedFunc(maps.Keys(wanted), object.ID.Compare) {
		i := slices.IndexFunc(served, func(api string) bool {
			version, isKind := strings.CutSuffix(api, "/"+id.Kind)
			return isKind && schema.FromAPIVersionAndKind(version, id.Kind).Group == id.Group
		})
		if err == nil && i >= 0 && !s.own[id] {
			err = s.copy(ctx, path.Dir(served[i]), id.Kind, id.Namespace, id.Name)
		}
	}
	return err
}

func awaitedBy(objects []*object.Object) map[object.ID]bool {
	awaited := map[object.ID]bool{}
	plan, _ := planner.Apply(objects, planner.Options{}) // the apply reports its faults
	for _, step := range plan.Steps {
		if step.Action == planner.ActionAwait && step.Object == nil {
			awaited[step.ID] = true
		}
	}
	return awaited
}

// standIn makes up, where there is no cluster to copy from, what the old objects show that it must have had.
func (s *setUp) standIn(context.Context) error {
	for kind, versions := range s.undefinedKinds(s.Old) {
		plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		var served []any
		for i, version := range versions {
			served = append(served, map[string]any{"name": version, "served": true, "storage": i == 0,
				"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}})
		}
		if !slices.ContainsFunc(s.New, func(o *object.Object) bool {
			return o.ID.GroupKind() == kinds.CRD && kinds.DefinedBy(o.Object) == kind
		}) {
			approval := map[string]any{"api-approved.kubernetes.io": "unapproved, a stand-in"}
			names := map[string]any{"kind": kind.Kind, "plural": plural.Resource}
			s.add(map[string]any{"apiVersion": crdVersion, "kind": kinds.CRD.Kind,
				"metadata": map[string]any{"name": plural.Resource + "." + kind.Group, "annotations": approval},
				"spec":     map[string]any{"group": kind.Group, "scope": "Namespaced", "names": names, "versions": served}})
		}
	}
	needed := referencesOf(s.Old)
	maps.Copy(needed, awaitedBy(s.Old))
	for id, required := range needed {
		content := map[string]any{"apiVersion": "v1", "kind": id.Kind, "metadata": map[string]any{"name": id.Name, "namespace": id.Namespace}}
		switch kind := id.GroupKind(); {
		case !required || id.Name == "default" || id.Name == "kube-root-ca.crt" || strings.HasPrefix(id.Name, "system-"):
		case kind == kinds.ServiceAccount, (kind == kinds.Secret || kind == kinds.ConfigMap) && awaitedBy(s.Old)[id]:
			s.add(content)
		case kind == kinds.PVC:
			content["spec"] = map[string]any{"accessModes": []any{"ReadWriteOnce"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Gi"}}}
			s.add(content)
		case kind == kinds.PriorityClass:
			content["apiVersion"], content["value"] = "scheduling.k8s.io/v1", int64(0)
			s.add(content)
		}
	}
	return nil
}

// labelNodes gives the sandbox's nodes the labels that pods select. A DaemonSet is content with no node.
func (s *setUp) labelNodes(ctx context.Context) error {
	values := map[string][]string{}
	for _, o := range slices.Concat(s.Old, s.New) {
		for _, template := range pods.Templates(o) {
			for key, value := range field.StringMap(template.Spec, "nodeSelector") {
				if !slices.Contains(values[key], value) && !strings.HasSuffix(key, "kubernetes.io/os") && o.ID.GroupKind() != kinds.DaemonSet {
					values[key] = append(values[key], value)
				}
			}
		}
	}
	nodes := s.client.Resource(corev1.SchemeGroupVersion.WithResource("nodes"))
	list, err := nodes.List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && len(values) > 0 && i < len(list.Items); i++ {
		labels := map[string]string{}
		for key, wanted := range values {
			labels[key] = wanted[i%len(wanted)]
		}
		patch, _ := json.Marshal(map[string]map[string]map[string]string{"metadata": {"labels": labels}}) // it is all text
		_, err = nodes.Patch(ctx, list.Items[i].GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		if apierrors.IsInvalid(err) {
			return nil // the upgrade reports the selector
		}
	}
	return err
}

// copyStoredVersions gives the set's CRDs the history that they have on the live cluster, where they may have stored more versions.
func (s *setUp) copyStoredVersions(ctx context.Context) error {
	crds := s.client.Resource(schema.GroupVersionResource{Group: kinds.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"})
	for _, o := range s.Old {
		if s.Live == nil || o.ID.GroupKind() != kinds.CRD || len(field.Maps(o.Object, "spec", "versions")) < 2 {
			continue
		}
		crd, err := s.read(ctx, crdVersion, kinds.CRD.Kind, "", o.ID.Name)
		if stored := field.Strings(crd, "status", "storedVersions"); len(stored) > 1 {
			patch, _ := json.Marshal(map[string]map[string][]string{"status": {"storedVersions": stored}}) // it is all text
			_, err = crds.Patch(ctx, o.ID.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		}
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsInvalid(err) {
			return wrap("set the sandbox up", err)
		}
	}
	return nil
}
