package input

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/flux"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

var (
	kappConfigKind = schema.GroupKind{Group: "kapp.k14s.io", Kind: "Config"}
	kindForm       = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// identify gives each object its ID, and leaves out those that are not for a
// cluster or cannot have one.
func (c *checker) identify(objects []*object.Object) []*object.Object {
	var named []*object.Object
	for _, obj := range objects {
		if isLocal(obj) {
			continue
		}
		if obj.GroupVersionKind().GroupKind() == kappConfigKind {
			c.Warn(obj.Source, "kapp's own Config is skipped; say the same in a Config of kdag.dev/v1")
			continue
		}
		if document.IsEncrypted(obj.Object) {
			c.Refuse(obj.SourceOf("sops"), document.EncryptedMessage)
			continue
		}
		if c.settleType(obj) && c.settleName(obj) {
			dropBookkeeping(obj)
			named = append(named, obj)
		}
	}
	scopes := scope.New(named, c.options.Namespace, c.options.Scope)
	for _, o := range named {
		o.ID.Namespace, _ = scopes.Namespace(o)
		flux.Admit(&c.Report, o)
		o.SetNamespace(o.ID.Namespace)
	}
	return named
}

func isLocal(o *object.Object) bool {
	value, found, err := unstructured.NestedFieldNoCopy(o.Object, "metadata", "annotations", "config.kubernetes.io/local-config")
	return err == nil && found && value != "false" && value != false && o.GroupVersionKind().GroupKind() != kinds.Config
}

func (c *checker) settleType(o *object.Object) bool {
	if o.Object["apiVersion"] == nil && o.Object["kind"] == nil {
		message := "not a manifest: apiVersion and kind are missing"
		if o.Release == nil && c.input.HasCharts() {
			message += "; a chart's values are given with --values, and not with -f"
		}
		c.Refuse(o.Source, message)
		return false
	}
	apiVersion, hasVersion := c.required(o, "apiVersion")
	kind, hasKind := c.required(o, "kind")
	if !hasVersion || !hasKind {
		return false
	}
	version, err := schema.ParseGroupVersion(apiVersion)
	switch {
	case err != nil || version.Version == "" || strings.ContainsAny(apiVersion, " \n"):
		c.Refuse(o.SourceOf("apiVersion"), "apiVersion must be GROUP/VERSION, such as apps/v1, or v1")
	case !kindForm.MatchString(kind):
		c.Refuse(o.SourceOf("kind"), "kind must be one word, such as Deployment")
	case version.Group == "kustomize.config.k8s.io":
		c.Refuse(o.Source, "a "+kind+" is not for a cluster: build its folder with -k")
	default:
		o.ID = object.ID{Group: version.Group, Kind: kind}
		return true
	}
	return false
}

func (c *checker) settleName(o *object.Object) bool {
	metadata, isMap := o.Object["metadata"].(map[string]any)
	if !isMap && o.Object["metadata"] != nil {
		c.Refuse(o.SourceOf("metadata"), o.ID.Kind+": metadata must be a map")
		return false
	}
	if name := metadata["name"]; name == nil || name == "" {
		switch prefix := o.GetGenerateName(); {
		case o.ID.GroupKind() == kinds.Config:
			if !isMap {
				o.Object["metadata"] = map[string]any{}
			}
			o.SetName("config-" + digest(o))
		case prefix != "" && annotations.IsHook(o):
			o.SetName(generatedName(prefix, o))
		case prefix != "":
			c.Refuse(o.SourceOf("metadata", "generateName"), o.ID.Kind+": only a hook may use generateName; give it a name")
			return false
		}
	}
	name, ok := c.required(o, "metadata", "name")
	o.ID.Name = name
	if _, isText := metadata["namespace"].(string); !isText && metadata["namespace"] != nil {
		c.Refuse(o.SourceOf("metadata", "namespace"), "metadata.namespace must be a string; quote it")
		return false
	}
	return ok
}

// required reads a string without which an object has no identity.
func (c *checker) required(o *object.Object, path ...string) (string, bool) {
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
	c.Refuse(o.SourceOf(path...), message)
	return "", false
}

// generatedName stands in for the server's random name, so that a plan can name the hook.
func generatedName(prefix string, o *object.Object) string {
	limit := 63
	if o.ID.Kind == "CronJob" {
		limit = 52
	}
	suffix := digest(o)
	return prefix[:min(len(prefix), limit-len(suffix))] + suffix
}

// digest gives five characters that follow from an object's content.
func digest(o *object.Object) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", o.Object)) // fmt sorts the keys of maps
	return hex.EncodeToString(sum[:])[:5]
}

// dropBookkeeping removes what kyaml tools note on an object while they work on it.
func dropBookkeeping(o *object.Object) {
	metadata, _ := o.Object["metadata"].(map[string]any)
	values, _ := metadata["annotations"].(map[string]any)
	for key := range values {
		if strings.HasPrefix(key, "internal.config.kubernetes.io/") ||
			key == "config.kubernetes.io/path" || key == "config.kubernetes.io/index" || key == "config.k8s.io/id" {
			delete(values, key)
			if len(values) == 0 {
				delete(metadata, "annotations")
			}
		}
	}
}
