package render

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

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
