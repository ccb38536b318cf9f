package render

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/model/redact"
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
	case out.unchanged && r.hasInputOf(r.stored) && r.installed.Release.ChartData != nil:
		// The set gets no new revision for a release that is as it was.
		last := r.installed.Release
		release.Digest, release.Templates, release.Notes = last.Digest, last.Templates, last.Notes
		release.Lookups, release.Generated, release.Traced = last.Lookups, last.Generated, last.Traced
	default:
		if out.unchanged && r.hasInputOf(r.stored) {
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
