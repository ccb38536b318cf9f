package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest/internal/document"
)

var (
	kappConfigKind = schema.GroupKind{Group: "kapp.k14s.io", Kind: "Config"}
	kindForm       = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// identify gives each object its ID, and leaves out those that are not for a
// cluster or cannot have one.
func (l *loader) identify(objects []*Object) []*Object {
	var named []*Object
	for _, object := range objects {
		if isLocal(object) {
			continue
		}
		if object.GroupVersionKind().GroupKind() == kappConfigKind {
			l.warn(object.Source, "kapp's own Config is skipped; say the same in a Config of kdag.dev/v1")
			continue
		}
		if document.IsEncrypted(object.Object) {
			l.refuse(object.SourceOf("sops"), document.EncryptedMessage)
			continue
		}
		if l.settleType(object) && l.settleName(object) {
			dropBookkeeping(object)
			named = append(named, object)
		}
	}
	l.settleNamespaces(named)
	return named
}

func isLocal(o *Object) bool {
	value, found, err := unstructured.NestedFieldNoCopy(o.Object, "metadata", "annotations", "config.kubernetes.io/local-config")
	return err == nil && found && value != "false" && value != false && o.GroupVersionKind().GroupKind() != kinds.Config
}

func (l *loader) settleType(o *Object) bool {
	if o.Object["apiVersion"] == nil && o.Object["kind"] == nil {
		message := "not a manifest: apiVersion and kind are missing"
		if o.Release == nil && len(l.renderings) > 0 {
			message += "; a chart's values are given with --values, and not with -f"
		}
		l.refuse(o.Source, message)
		return false
	}
	apiVersion, hasVersion := l.required(o, "apiVersion")
	kind, hasKind := l.required(o, "kind")
	if !hasVersion || !hasKind {
		return false
	}
	version, err := schema.ParseGroupVersion(apiVersion)
	switch {
	case err != nil || version.Version == "" || strings.ContainsAny(apiVersion, " \n"):
		l.refuse(o.SourceOf("apiVersion"), "apiVersion must be GROUP/VERSION, such as apps/v1, or v1")
	case !kindForm.MatchString(kind):
		l.refuse(o.SourceOf("kind"), "kind must be one word, such as Deployment")
	case version.Group == "kustomize.config.k8s.io":
		l.refuse(o.Source, "a "+kind+" is not for a cluster: build its folder with -k")
	default:
		o.ID = ID{Group: version.Group, Kind: kind}
		return true
	}
	return false
}

func (l *loader) settleName(o *Object) bool {
	metadata, isMap := o.Object["metadata"].(map[string]any)
	if !isMap && o.Object["metadata"] != nil {
		l.refuse(o.SourceOf("metadata"), o.ID.Kind+": metadata must be a map")
		return false
	}
	if name := metadata["name"]; name == nil || name == "" {
		switch prefix := o.GetGenerateName(); {
		case o.ID.GroupKind() == kinds.Config:
			if !isMap {
				o.Object["metadata"] = map[string]any{}
			}
			o.SetName("config-" + digest(o))
		case prefix != "" && isHook(o):
			o.SetName(generatedName(prefix, o))
		case prefix != "":
			l.refuse(o.SourceOf("metadata", "generateName"), o.ID.Kind+": only a hook may use generateName; give it a name")
			return false
		}
	}
	name, ok := l.required(o, "metadata", "name")
	o.ID.Name = name
	if _, isText := metadata["namespace"].(string); !isText && metadata["namespace"] != nil {
		l.refuse(o.SourceOf("metadata", "namespace"), "metadata.namespace must be a string; quote it")
		return false
	}
	return ok
}

// required reads a string without which an object has no identity.
func (l *loader) required(o *Object, path ...string) (string, bool) {
	value, _, err := unstructured.NestedFieldNoCopy(o.Object, path...)
	text, isText := value.(string)
	if text != "" {
		return text, true
	}
	message := strings.Join(path, ".") + " must be a string; quote it"
	if err != nil || value == nil || isText {
		message = strings.Join(path, ".") + " is missing"
	}
	if o.ID.Kind != "" {
		message = o.ID.Kind + ": " + message
	}
	l.refuse(o.SourceOf(path...), message)
	return "", false
}

func isHook(o *Object) bool {
	argo := o.annotated("argocd.argoproj.io/hook")
	helm := o.annotated(helmHook)
	return argo || helm
}

const helmHook = "helm.sh/hook"

// helmPhases gives the phases of a Helm hook, and for any other object none.
func helmPhases(o *Object) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(o.text("metadata", "annotations", helmHook), ",", " ")))
}

// isTest tells a hook for helm test, which kdag never applies.
func isTest(o *Object) bool {
	phases := helmPhases(o)
	return len(phases) > 0 && !slices.ContainsFunc(phases, func(phase string) bool { return !strings.HasPrefix(phase, "test") })
}

// generatedName stands in for the server's random name, so that a plan can name the hook.
func generatedName(prefix string, o *Object) string {
	limit := 63
	if o.ID.Kind == "CronJob" {
		limit = 52
	}
	suffix := digest(o)
	return prefix[:min(len(prefix), limit-len(suffix))] + suffix
}

// digest gives five characters that follow from an object's content.
func digest(o *Object) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", o.Object)) // fmt sorts the keys of maps
	return hex.EncodeToString(sum[:])[:5]
}

// dropBookkeeping removes what kyaml tools note on an object while they work on it.
func dropBookkeeping(o *Object) {
	metadata, _ := o.Object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for key := range annotations {
		if strings.HasPrefix(key, "internal.config.kubernetes.io/") ||
			key == "config.kubernetes.io/path" || key == "config.kubernetes.io/index" || key == "config.k8s.io/id" {
			delete(annotations, key)
			if len(annotations) == 0 {
				delete(metadata, "annotations")
			}
		}
	}
}
