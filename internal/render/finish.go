package render

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// finish copies the last render into a release, and returns its faults and warnings with all that may be secret hidden.
func (f *projectedCluster) finish(ctx context.Context, r *rendering, release *object.Release) (faults, warnings []object.Fault) {
	out := r.current
	if out == nil {
		return r.Faults, nil
	}
	release.Revision, release.Digest, release.Templates, release.Notes = out.revision, out.digest, out.Texts, out.Notes
	release.Lookups, release.Generated, release.Traced = out.lookups, out.Results, f.cluster != nil
	switch {
	case f.cluster == nil || len(out.Faults) > 0:
	case out.unchanged && strings.HasPrefix(r.stored.digest, r.inputDigest()) && r.installed.Release.ChartData != nil:
		// The set gets no new revision for a release that is as it was.
		last := r.installed.Release
		release.Digest, release.Templates, release.Notes = last.Digest, last.Templates, last.Notes
		release.Lookups, release.Generated, release.Traced = last.Lookups, last.Generated, last.Traced
	default:
		if out.unchanged && strings.HasPrefix(r.stored.digest, r.inputDigest()) {
			release.FormerDigest = r.stored.digest
		}
		release.Generated = append(slices.Clip(out.Results), f.lookedUp(ctx, r, out)...)
		release.Digest, release.Lookups = f.digestOnceApplied(ctx, r, out)
	}
	release.Answers = map[object.Lookup]string{}
	for _, lookup := range out.lookups {
		live, _ := f.lookup(ctx, r, lookup) // Render reports the error
		release.Answers[lookup] = DigestOfAnswer(live)
	}
	release.Hidden = slices.Concat(release.Hidden, f.lookedUpSecrets(ctx, out.lookups))
	if r.installed != nil { // a diff shows the old values too
		release.Hidden = append(release.Hidden, r.installed.Release.Decrypted...)
	}
	given := redact.MayBeSecret(release.Values)
	hider := sync.OnceValue(func() *redact.Hider {
		return redact.New(nil, slices.Concat(given, release.Hidden, generate.Secrets(out.Results)))
	})
	for _, fault := range out.Faults {
		lead := "release " + release.Name + ": "
		faults = append(faults, object.Fault{Source: fault.Source, Message: lead + hider().Hide(strings.TrimPrefix(fault.Message, lead))})
	}
	release.Hidden = slices.Concat(release.Hidden, Hidden(release, out.objects))
	for _, name := range out.Renewed {
		warnings = append(warnings, r.fault("the generated certificate for "+name+" has less than a third of its lifetime left, and is renewed"))
	}
	return slices.Concat(r.Faults, faults, f.unknownKinds(r)), warnings
}

// lookedUpSecrets returns the present values of the Secrets among lookups. One that cannot be read has none.
func (l *renderer) lookedUpSecrets(ctx context.Context, lookups []object.Lookup) (values []string) {
	for _, lookup := range lookups {
		if lookup.Kind != "Secret" {
			continue
		}
		live, _ := l.ask(ctx, lookup)
		for _, secret := range append(field.Maps(live, "items"), live) {
			values = slices.AppendSeq(values, maps.Values(redact.SecretValues(secret)))
		}
	}
	return values
}

// Hidden lists the values of a release that have become part of one of its Secrets, and the strings that it generated or may have read from a Secret.
func Hidden(release *object.Release, objects []*object.Object) []string {
	var secrets []string
	for _, o := range objects {
		if generate.IsSecret(o) {
			secrets = slices.AppendSeq(secrets, maps.Values(redact.SecretValues(o.Object)))
		}
	}
	all := strings.Join(secrets, "\n")
	hidden := slices.DeleteFunc(redact.MayBeSecret(release.Values), func(value string) bool {
		return !slices.ContainsFunc(redact.Spellings(value), func(form string) bool { return form != "" && strings.Contains(all, form) })
	})
	if slices.ContainsFunc(release.Lookups, func(l object.Lookup) bool { return l.Kind == "Secret" }) {
		hidden = append(hidden, generate.LookedUpValues(release.Generated)...)
	}
	for _, value := range generate.Secrets(release.Generated) {
		hidden = append(hidden, value, strings.ToUpper(value), strings.ToLower(value), redact.PartIn(all, value))
	}
	return slices.DeleteFunc(slices.Concat(hidden, release.Decrypted, redact.CredentialsIn(all)), func(value string) bool { return value == "" })
}

// unknownKinds refuses a chart that may ask for a kind of an API that does not answer. Either answer could prune objects.
func (f *projectedCluster) unknownKinds(r *rendering) (faults []object.Fault) {
	for _, api := range f.served {
		version, isDown := strings.CutSuffix(api, "/*")
		isGiven := func(given string) bool { return strings.HasPrefix(given, version+"/") && given != api }
		if isDown && r.mayAskFor(api) && r.Templates.Mentions(version+"/") && !slices.ContainsFunc(f.apiVersionsOf(r), isGiven) {
			faults = append(faults, r.fault(fmt.Sprintf("its chart asks for the kinds of %s, which does not answer: "+
				"repair that API, or name its kinds with --api-versions %[1]s/KIND", version)))
		}
	}
	return faults
}

// lookedUp returns the values of Secrets and ConfigMaps that the chart has looked up and written into its output.
// It finds them by rendering once more, with a marker in place of each value.
func (f *projectedCluster) lookedUp(ctx context.Context, r *rendering, out *output) (found []object.Generated) {
	byMarker := map[string]string{}
	marked := *f
	marked.override = func(_ object.Lookup, live map[string]any) map[string]any {
		if live["kind"] != "Secret" && live["kind"] != "ConfigMap" {
			return live
		}
		data := map[string]any{}
		for key, value := range dataOf(live) {
			marker := "kdag" + unit.Hash(value)[:20]
			byMarker[marker], data[key] = value, marker
			if live["kind"] == "Secret" {
				data[key] = base64.StdEncoding.EncodeToString([]byte(marker))
			}
		}
		return payload.With(live, data, "data")
	}
	for _, lookup := range out.lookups {
		_, _ = marked.lookup(ctx, r, lookup) // this fills in the markers
	}
	if len(byMarker) == 0 {
		return nil
	}
	request := unit.Request{Revision: out.revision, KubeVersion: f.kubeVersionOf(r), APIVersions: f.apiVersionsOf(r)}
	request.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		return marked.answer(ctx, r, lookupOf(apiVersion, kind, namespace, name), overlay)
	}
	texts, _, faults := r.Templates.Render(ctx, request)
	shown := shownIn(ctx, r, texts)
	for _, marker := range slices.Sorted(maps.Keys(byMarker)) {
		// A chart that parses what it looks up may fail on a marker. Then every value counts.
		if value := byMarker[marker]; value != "" && (len(faults) > 0 || strings.Contains(shown, marker)) {
			found = append(found, generate.LookedUp(value))
		}
	}
	return found
}

// shownIn returns rendered texts as one, with the values of their Secrets decoded.
func shownIn(ctx context.Context, r *rendering, texts map[string]string) string {
	shown := slices.Collect(maps.Values(texts))
	maps.DeleteFunc(texts, func(_, text string) bool { return !strings.Contains(text, "Secret") })
	objects, _ := r.Templates.Decode(ctx, texts) // what is not valid shows nothing
	for _, o := range objects {
		shown = slices.AppendSeq(shown, maps.Values(dataOf(o.Object)))
	}
	return strings.Join(shown, "\n")
}
