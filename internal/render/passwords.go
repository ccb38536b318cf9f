package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

// minRandomLength is the length of the shortest random value that is looked for in a template's text.
const minRandomLength = 8

// keepLiveValues is for a release whose last render is not stored, as after an interrupt or a move between sets.
// Where a key of a Secret is random and the cluster has a value for it, that takes the new one's place in every template.
func (l *renderer) keepLiveValues(ctx context.Context, r *rendering, out *output, again func() *output) {
	if stored := r.installed; l.cluster == nil || l.mustRerender(r) || stored != nil && stored.Release.Digest != "" && stored.Release.Templates != nil {
		return
	}
	trialRenders := sync.OnceValue(func() [2]*output { return [2]*output{again(), again()} })
	var pairs []string
	for _, secret := range out.objects {
		drawn := secretValues(secret)
		for key, live := range l.liveValues(ctx, r, secret) {
			if drawn[key] == live || len(drawn[key]) < minRandomLength || trialRenders()[0].valueOf(secret, key) == trialRenders()[1].valueOf(secret, key) {
				continue
			}
			pairs = append(pairs, base64.StdEncoding.EncodeToString([]byte(drawn[key])), base64.StdEncoding.EncodeToString([]byte(live)), drawn[key], live)
		}
	}
	if pairs != nil {
		replacer := strings.NewReplacer(pairs...)
		out.templates, out.notes = r.replaceInTemplates(out, replacer), replacer.Replace(out.notes)
	}
}

// replaceInTemplates edits the objects, and writes each template that has changed anew from them, as JSON.
// In the template's own text, a value could need other quotes than the one that it replaces.
func (r *rendering) replaceInTemplates(out *output, replacer *strings.Replacer) map[string]string {
	texts, changed := map[string]string{}, map[string]bool{}
	for _, o := range out.objects {
		before, _ := json.Marshal(o.Object) // it came from YAML
		replaceIn(o.Object, replacer)
		after, _ := json.Marshal(o.Object)
		texts[o.Source.File] += "---\n" + string(after) + "\n"
		changed[o.Source.File] = changed[o.Source.File] || !bytes.Equal(before, after)
	}
	templates := maps.Clone(out.templates)
	for name := range templates {
		if file := r.Templates.Path(name); changed[file] {
			templates[name] = texts[file]
		}
	}
	return templates
}

// replaceIn edits a part of an unstructured object in place, and returns it.
func replaceIn(value any, replacer *strings.Replacer) any {
	switch value := value.(type) {
	case string:
		return replacer.Replace(value)
	case map[string]any:
		for key, item := range value {
			value[key] = replaceIn(item, replacer)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceIn(item, replacer)
		}
	}
	return value
}

// editedSinceLookup reports a stored render that took a value from one of its own Secrets, which someone has changed since.
// Helm would take the new value, so the stored one must not be put back.
func (l *renderer) editedSinceLookup(ctx context.Context, r *rendering, stored *output) bool {
	return slices.ContainsFunc(stored.objects, func(secret *object.Object) bool {
		if !slices.Contains(stored.ownSecrets, secret.GetName()) {
			return false
		}
		values := secretValues(secret)
		for key, live := range l.liveValues(ctx, r, secret) {
			if value := values[key]; value != "" && value != live {
				return true
			}
		}
		return false
	})
}

func isSecret(o *object.Object) bool { return o.GetAPIVersion() == "v1" && o.GetKind() == "Secret" }

func secretValues(o *object.Object) map[string]string {
	values := map[string]string{}
	if !isSecret(o) {
		return nil
	}
	for key, encoded := range field.StringMap(o.Object, "data") {
		value, _ := base64.StdEncoding.DecodeString(encoded) // validation reports it
		values[key] = string(value)
	}
	maps.Copy(values, field.StringMap(o.Object, "stringData"))
	return values
}

func (out *output) valueOf(secret *object.Object, key string) string {
	if i := slices.IndexFunc(out.objects, func(o *object.Object) bool {
		return isSecret(o) && o.GetName() == secret.GetName() && o.GetNamespace() == secret.GetNamespace()
	}); i >= 0 {
		return secretValues(out.objects[i])[key]
	}
	return ""
}

// liveValues is empty for an object that is no Secret. Without the right to read one, the apply fails and says so.
func (l *renderer) liveValues(ctx context.Context, r *rendering, o *object.Object) map[string]string {
	if !isSecret(o) || annotations.IsHelmTest(o) {
		return nil
	}
	found, err := l.cluster.Lookup(ctx, lookupOf("v1", "Secret", cmp.Or(o.GetNamespace(), r.Release.Namespace), o.GetName()))
	if err != nil && !apierrors.IsForbidden(err) {
		l.fail(fmt.Errorf("read the Secret %s of release %s: %w", o.GetName(), r.Release, err))
	}
	return secretValues(&object.Object{Unstructured: unstructured.Unstructured{Object: found}})
}
