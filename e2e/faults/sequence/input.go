package sequence

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/manifest"
)

// Kinds, and the labels by which a test knows a sequence's objects.
const (
	PVC = "PersistentVolumeClaim"
	CRD = "CustomResourceDefinition"
	// Widget is the kind of a sequence's own CRD, and Database that of ForeignCRD.
	Widget       = "Widget"
	Database     = "Database"
	ForeignGroup = "foreign.faults.example.com"

	// PrefixLabel is on every object, and ForeignLabel on those of other people.
	PrefixLabel  = "faults.kdag.dev/prefix"
	ForeignLabel = "faults.kdag.dev/foreign"
	// BackupLabel is what a Config may keep.
	BackupLabel = "backup"

	// HookSuffix ends the name of each hook that is a Job.
	HookSuffix = "-hook"
)

// KeepMarks are annotations, as KEY=VALUE.
var KeepMarks = []string{"kdag.dev/keep=true", "helm.sh/resource-policy=keep", "kapp.k14s.io/delete-strategy=orphan"}

// An Object is one manifest.
type Object struct {
	ID manifest.ID
	// Release is empty for a plain manifest.
	Release, Hook, HookPolicy string
	// Stamp is in one field's value and in another's key, as stamp-N. So what an earlier revision leaves behind can be found.
	Stamp int
	// Selector is in a workload's immutable selector.
	Selector, Replicas int
	// Mark is one of KeepMarks, or empty.
	Mark string
	// TokenOf makes a Secret the token of that ServiceAccount.
	TokenOf string
	// Mounts counts only while the input has that object.
	Mounts manifest.ID

	Backup, Replace, CreateOnly, Foreign bool
	// DeletesPVCs is a StatefulSet's retention policy, and Crashes the fate of a Job, or of a Server's pods.
	DeletesPVCs, Crashes bool
}

// IsDeleteHook reports a hook that runs when its release is removed.
func (o Object) IsDeleteHook() bool { return strings.HasSuffix(o.Hook, "-delete") }

// HasPassword reports a Secret whose chart generates the key password, and derives the key url from it.
func (o Object) HasPassword() bool { return o.ID.Kind == "Secret" && o.Release != "" }

// URL is what the chart derives from a password.
func (o Object) URL(password string) string {
	return fmt.Sprintf("db://app:%s@host-%d/app", password, o.Stamp)
}

// Gate is an empty webhook configuration. No hook of the sequence ends while it is absent.
func Gate(prefix string) manifest.ID {
	return manifest.ID{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration", Name: prefix + "-gate"}
}

// An Input is one revision of the files.
type Input struct {
	Prefix  string
	Number  int
	Objects []Object
	// Part names the release, if the input says nothing about any other object.
	Part string
	// These are the keep selectors of its Config.
	KeepBackups bool
	KeepName    string
}

func (in *Input) copyAs(number int) *Input {
	next := *in
	next.Number, next.Objects = number, slices.Clone(in.Objects)
	return &next
}

// Find returns nil for an object that the input lacks.
func (in *Input) Find(id manifest.ID) *Object {
	if i := slices.IndexFunc(in.Objects, func(o Object) bool { return o.ID == id }); i >= 0 {
		return &in.Objects[i]
	}
	return nil
}

// Has reports whether the input has an object.
func (in *Input) Has(id manifest.ID) bool { return in.Find(id) != nil }

func (in *Input) group() string { return in.Prefix + ".faults.example.com" }

// CRD is the ID of the sequence's own CRD, which an input need not have.
func (in *Input) CRD() manifest.ID {
	return manifest.ID{Group: "apiextensions.k8s.io", Kind: CRD, Name: "widgets." + in.group()}
}

// supports reports whether the input has an object's Namespace and CRD.
func (in *Input) supports(o Object) bool {
	return (o.ID.Namespace == "" || in.Has(manifest.ID{Kind: "Namespace", Name: o.ID.Namespace})) && (o.ID.Kind != Widget || in.Has(in.CRD()))
}

// ConfigKeeps reports whether the input's Config selects an object.
func (in *Input) ConfigKeeps(name string, backup bool) bool {
	return name == in.KeepName || in.KeepBackups && backup
}

// Files gives the input by path. kdag is to be given each that is at the top.
func (in *Input) Files() map[string]string {
	files := map[string]string{}
	for _, o := range in.Objects {
		if o.Release == "" {
			files["plain.yaml"] += in.yaml(o)
			continue
		}
		if chart := o.Release + "/Chart.yaml"; files[chart] == "" {
			files[chart] = "{apiVersion: v2, name: app, version: 1.0.0}"
			files["helmfile.yaml"] += fmt.Sprintf("- {name: %[1]s, namespace: %s, chart: ./%[1]s, labels: {team: of-%[1]s}}\n", o.Release, o.ID.Namespace)
			files[o.Release+"/templates/NOTES.txt"] = "The password is {{ .Values.password }}."
		}
		files[o.Release+"/templates/all.yaml"] += in.yaml(o)
	}
	if releases := files["helmfile.yaml"]; releases != "" {
		files["helmfile.yaml"] = "releases:\n" + releases
	}
	var keep []string
	if in.KeepBackups {
		keep = append(keep, `{labels: {backup: "true"}}`)
	}
	if in.KeepName != "" {
		keep = append(keep, "{name: "+in.KeepName+"}")
	}
	if keep != nil {
		files["plain.yaml"] += "---\napiVersion: kdag.dev/v1\nkind: Config\nkeep: [" + strings.Join(keep, ", ") + "]\n"
	}
	return files
}

func (in *Input) yaml(o Object) string {
	labels, annotations := map[string]string{PrefixLabel: in.Prefix}, map[string]string{}
	set := func(in map[string]string, wanted bool, entry string) {
		if key, value, _ := strings.Cut(entry, "="); wanted {
			in[key] = value
		}
	}
	set(labels, o.Backup, BackupLabel+"=true")
	set(labels, o.Foreign, ForeignLabel+"=true")
	set(annotations, o.Mark != "", o.Mark)
	set(annotations, o.Replace, "kdag.dev/replace=true")
	set(annotations, o.CreateOnly, "kapp.k14s.io/update-strategy=skip")
	set(annotations, o.Hook != "", "helm.sh/hook="+o.Hook)
	set(annotations, o.Hook != "", "helm.sh/hook-delete-policy="+o.HookPolicy)
	set(annotations, o.TokenOf != "", "kubernetes.io/service-account.name="+o.TokenOf)
	metadata, _ := json.Marshal(metav1.ObjectMeta{Name: o.ID.Name, Namespace: o.ID.Namespace, Labels: labels, Annotations: annotations}) // it is all text
	body := strings.NewReplacer("STAMP", fmt.Sprint("stamp-", o.Stamp), "OWN", PrefixLabel+": "+in.Prefix).Replace(in.body(o))
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: %s\n%s\n", strings.TrimPrefix(o.ID.Group+"/v1", "/"), o.ID.Kind, metadata, body)
}

const pvcSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

func (in *Input) body(o Object) string {
	hints := map[bool]string{true: "sandbox.kdag.dev/fail: crash"}[o.Crashes]
	switch o.ID.Kind {
	case "ConfigMap":
		return "data: {value: STAMP, STAMP: set}"
	case "Secret":
		if o.TokenOf != "" {
			return "type: kubernetes.io/service-account-token"
		} else if o.HasPassword() {
			// The chart's notes print the password, so that kdag has something to hide.
			return `{{ $p := randAlphaNum 20 }}{{ $_ := set .Values "password" $p }}` +
				"stringData: {STAMP: hidden-value, password: '{{ $p }}', url: '" + o.URL("{{ $p }}") + "'}"
		}
		return "stringData: {STAMP: hidden-value}"
	case PVC:
		return pvcSpec
	case CRD:
		return crdSpec(in.group(), Widget)
	case Widget, Database:
		return "spec: {value: STAMP, STAMP: set}"
	case Server:
		return "spec: {image: 'example.com/server:STAMP', podAnnotations: {" + hints + "}}"
	case "Job":
		if o.Hook != "" {
			hints = "sandbox.kdag.dev/needs-webhook: " + Gate(in.Prefix).Name
		}
		return "spec: {backoffLimit: 0, template: {metadata: {annotations: {" + hints + "}}, spec: {restartPolicy: Never, " +
			"containers: [{name: main, image: 'example.com/job:STAMP'}]}}}"
	case "Deployment", "StatefulSet":
		return in.workloadSpec(o)
	}
	return ""
}

func (in *Input) workloadSpec(o Object) string {
	volume := ""
	if in.Has(o.Mounts) {
		volume = fmt.Sprintf(map[string]string{"ConfigMap": "{name: v, configMap: {name: %s}}", "Secret": "{name: v, secret: {secretName: %s}}",
			PVC: "{name: v, persistentVolumeClaim: {claimName: %s}}"}[o.Mounts.Kind], o.Mounts.Name)
	}
	spec := fmt.Sprintf(`spec:
  replicas: %[1]d
  selector: {matchLabels: {app: %[2]s, selector: s%[3]d}}
  template:
    metadata: {labels: {app: %[2]s, selector: s%[3]d}}
    spec: {containers: [{name: main, image: 'example.com/app:STAMP', env: [{name: STAMP, value: set}]}], volumes: [%[4]s]}`,
		o.Replicas, o.ID.Name, o.Selector, volume)
	if o.ID.Kind == "StatefulSet" {
		spec += "\n  volumeClaimTemplates: [{metadata: {name: data, labels: {OWN}}, " + pvcSpec + "}]"
	}
	if o.DeletesPVCs {
		spec += "\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}"
	}
	return spec
}

func crdSpec(group, kind string) string {
	return fmt.Sprintf(`spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
		group, kind, strings.ToLower(kind))
}
