package helmfile

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/model/redact"
)

// helmfile hands a release's set and setString to Helm as arguments, which every user of the machine can read.
// So if one of them is a secret, helmfile template is not run on the user's files. It gets what helmfile build has printed
// for each file, on standard input and without those two fields, and kdag applies them itself.

// refsKey is the one key of an extra entry in a release's values, by which helmfile resolves the ref+ values of its settings.
const refsKey = "kdagSettings"

// hasSecretSetting reports whether helmfile, asked for some releases, would pass on a setting that is decrypted, or comes from a secret store or a program.
// It is asked by name, so any other release of such a name counts too.
func (l *loader) hasSecretSetting(wanted []*Release) bool {
	hider := redact.New(nil, l.hidden)
	isSecret := func(value string) bool { return secretRef.MatchString(value) || hider.Hide(value) != value }
	return slices.ContainsFunc(l.releases, func(r *Release) bool {
		isAskedFor := slices.ContainsFunc(wanted, func(w *Release) bool { return w.Name == r.Name }) || len(l.helm.Selectors) == 0
		return isAskedFor && slices.ContainsFunc(slices.Concat(r.written.Set, r.written.SetString), func(s setting) bool {
			return isSecret(s.Value) || slices.ContainsFunc(s.Values, isSecret)
		})
	})
}

// templateWithoutSettings runs helmfile template for the releases, once for each file that lists some, and gives them their settings.
func (l *loader) templateWithoutSettings(ctx context.Context, rec *recorder, releases []*Release) error {
	for len(releases) > 0 {
		s, count := releases[0].state, 1
		for count < len(releases) && releases[count].state == s {
			count++
		}
		l.checkEnvironmentValues(releases[:count])
		text, err := s.withoutSettings(l.helm.Environment, releases[:count])
		if err != nil {
			return err
		}
		from := helmfileInput{flags: []string{"--file", "-", "--environment", l.helm.Environment}, dir: filepath.Dir(s.file), text: text}
		if _, err := rec.run(ctx, from, templateArgs...); err != nil {
			return err
		}
		for _, r := range releases[:count] {
			if call := rec.callFor(r); call != nil {
				resolved := takeRefs(call)
				r.Settings.Set = l.settings(r, "set", replaceRefs(r.written.Set, resolved))
				r.Settings.String = l.settings(r, "setString", replaceRefs(r.written.SetString, resolved))
			}
		}
		releases = releases[count:]
	}
	return nil
}

// checkEnvironmentValues refuses a values template that could see other values than with helmfile alone.
// .Environment.Values lacks the file's default values and the state values, and helmfile build prints only all of them together.
func (l *loader) checkEnvironmentValues(releases []*Release) {
	for _, r := range releases {
		if len(r.state.Others["values"].Content)+len(l.helm.StateValues)+len(l.helm.StateValuesFiles) == 0 {
			continue
		}
		for _, entry := range r.written.Values {
			reads := func(text string) bool { return strings.Contains(text, ".Environment.Values") }
			if isTemplate(entry.Value) && slices.ContainsFunc(l.textsOf(r.state, r.written, entry), reads) {
				l.refuse(r.Source, "%s uses .Environment.Values, and a release has a secret or the output of exec under set, "+
					"which helmfile would put on a command line: use .Values, or move that setting from set to values", entry.Value)
			}
		}
	}
}

// quoteLines marks each text of several lines to be written in quotes. The YAML library changes some of them when it writes a block.
func quoteLines(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteLines(child)
	}
}

// withoutSettings returns a helmfile with some releases of a built one. It has the environment's values as they were resolved.
func (s *state) withoutSettings(environment string, releases []*Release) ([]byte, error) {
	var built struct {
		Releases []map[string]yaml.Node `yaml:"releases"`
		Others   others                 `yaml:",inline"`
	}
	root, _ := s.written.Root() // parse has read it
	quoteLines(root)
	if err := root.Decode(&built); err != nil {
		return nil, err
	}
	type resolvedEnvironment struct {
		KubeContext string      `yaml:"kubeContext,omitempty"`
		Values      []yaml.Node `yaml:"values"`
	}
	head, err := yaml.Marshal(map[string]map[string]resolvedEnvironment{"environments": {
		environment: {s.Environments[environment].KubeContext, []yaml.Node{built.Others["renderedvalues"]}}}})
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"environments", "values", "renderedvalues", "bases", "helmfiles", "templates", "filepath", "helmBinary", "kustomizeBinary"} {
		delete(built.Others, key)
	}
	all := built.Releases
	built.Releases = nil
	for _, r := range releases {
		fields := all[r.written.index]
		// The templates among these have been expanded into the other fields.
		for _, key := range []string{"set", "setString", "setTemplate", "valuesTemplate", "inherit", "needs", "chartPath"} {
			delete(fields, key)
		}
		var refs []string
		replaceRefs(slices.Concat(r.written.Set, r.written.SetString), func(ref string) string { refs = append(refs, ref); return ref })
		var extra, version yaml.Node
		if err := extra.Encode(map[string][]string{refsKey: refs}); err != nil {
			return nil, err
		}
		values := yaml.Node{Kind: yaml.SequenceNode, Content: append(slices.Clip(fields["values"].Content), &extra)}
		version.SetString(r.Chart.Version) // helmfile cannot find the lock file
		fields["values"], fields["version"] = values, version
		built.Releases = append(built.Releases, fields)
	}
	body, err := yaml.Marshal(built)
	return slices.Concat(head, []byte("---\n"), body), err
}

// replaceRefs returns the settings with another text for each value that has a ref+, in order.
func replaceRefs(settings []setting, replace func(string) string) []setting {
	one := func(value string) string {
		if secretRef.MatchString(value) {
			return replace(value)
		}
		return value
	}
	settings = slices.Clone(settings)
	for i, s := range settings {
		settings[i].Value, settings[i].Values, settings[i].wasRef = one(s.Value), nil, secretRef.MatchString(s.Value)
		for _, item := range s.Values {
			settings[i].Values = append(settings[i].Values, one(item))
		}
	}
	return settings
}

// takeRefs removes the extra entry from a call's values. The function that it returns gives the resolved values in turn.
func takeRefs(call *templateCall) func(string) string {
	var resolved []any
	call.values = slices.DeleteFunc(call.values, func(text []byte) bool {
		var values map[string][]any
		if yaml.Unmarshal(text, &values) != nil {
			return false
		}
		list, found := values[refsKey]
		resolved = append(resolved, list...)
		return found
	})
	return func(ref string) string {
		if len(resolved) > 0 {
			ref, resolved = fmt.Sprint(resolved[0]), resolved[1:]
		}
		return ref
	}
}
