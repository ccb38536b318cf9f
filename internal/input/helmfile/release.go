package helmfile

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
)

var (
	// escapeSetting keeps a comma or a brace in a value from meaning anything to --set.
	escapeSetting = strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace
	secretRef     = regexp.MustCompile(`\b(secret)?ref\+\w+://`)
)

// longestHistory stands for historyMax: 0, which has no limit in Helm.
const longestHistory = 256

const secretRefMessage = "kdag does not resolve ref+ values: use fetchSecretValue in a .gotmpl file, which helmfile resolves"

// HasSecretRef gives a fault for values that helmfile would have filled in from a secret store.
func HasSecretRef(file string, text []byte) *chart.Error {
	if at := secretRef.FindIndex(text); at != nil {
		return &chart.Error{File: file, Line: 1 + strings.Count(string(text[:at[0]]), "\n"), Message: secretRefMessage}
	}
	return nil
}

// add takes the releases of one static file.
func (r *Result) add(s *state) {
	r.judge(s, s.Others, *s)
	r.judge(s, s.Defaults.Others, s.Defaults, "helmDefaults")
	var known []chart.Repository
	for i, written := range s.Repositories {
		r.judge(s, written.Others, written, "repositories", strconv.Itoa(i))
		known = append(known, s.repository(written))
	}
	locked, err := s.lockedVersions()
	if err != nil {
		r.refuse(s.at(0), "%v", err)
	}
	for i, written := range s.Releases {
		path := []string{"releases", strconv.Itoa(i)}
		out := s.release(written, path)
		out.Absent, out.Disabled = written.Installed != nil && !*written.Installed, !r.holds(s, written.Condition, out.Place)
		if out.Absent || out.Disabled {
			r.Releases = append(r.Releases, out)
			continue
		}
		r.judge(s, written.Others, written, path...)
		if written.Name == "" || out.Chart.Chart == "" {
			r.refuse(out.Place, "a release needs a name and a chart")
			continue
		}
		out.Chart.Known = known
		out.Chart.Version = pinned(locked, filepath.Base(out.Chart.Chart), out.Chart.Version)
		out.Values = r.values(s, written, path)
		out.Settings.Set = r.settings(s, written.Set, &out, append(path, "set"))
		out.Settings.String = r.settings(s, written.SetString, &out, append(path, "setString"))
		r.Releases = append(r.Releases, out)
	}
}

func (s *state) repository(written repository) chart.Repository {
	// helmfile takes the credentials of a repository named my-repo from MY_REPO_USERNAME and MY_REPO_PASSWORD.
	variable := strings.ToUpper(strings.ReplaceAll(written.Name, "-", "_"))
	out := chart.Repository{
		Name: written.Name, URL: written.URL,
		Access: fetch.Access{
			Username: cmp.Or(written.Username, os.Getenv(variable+"_USERNAME")), Password: cmp.Or(written.Password, os.Getenv(variable+"_PASSWORD")),
			CAFile: s.path(written.CAFile), CertFile: s.path(written.CertFile), KeyFile: s.path(written.KeyFile),
			Insecure: written.SkipTLSVerify,
		},
		PassCredentials: written.PassCredentials, PlainHTTP: written.PlainHTTP,
	}
	if written.OCI && !chart.IsOCI(out.URL) {
		out.URL = "oci://" + out.URL
	}
	return out
}

func (s *state) release(written release, path []string) Release {
	own, all := written.Shared, s.Defaults.Shared
	either := func(own, all *bool, otherwise bool) bool { return *cmp.Or(own, all, &otherwise) }
	out := Release{
		Place: s.placeOf(path...), Name: written.Name, Namespace: cmp.Or(s.Namespace, written.Namespace),
		Chart: chart.Reference{Chart: s.chart(cmp.Or(written.Chart, written.Directory)), Version: written.Version, Repository: chart.Repository{
			PlainHTTP: own.PlainHTTP || all.PlainHTTP, Access: fetch.Access{Insecure: own.InsecureSkipTLSVerify || all.InsecureSkipTLSVerify},
		}},
		KubeContext:     cmp.Or(s.KubeContext, own.KubeContext, all.KubeContext),
		KubeVersion:     cmp.Or(written.KubeVersion, s.KubeVersion),
		APIVersions:     slices.Concat(s.APIVersions, written.APIVersions),
		Timeout:         time.Duration(cmp.Or(own.Timeout, all.Timeout)) * time.Second,
		CreateNamespace: either(own.CreateNamespace, all.CreateNamespace, true),
		SkipCRDs:        either(own.SkipCRDs, all.SkipCRDs, false),
		SkipSchema:      either(own.SkipSchemaValidation, all.SkipSchemaValidation, false),
		// Not waiting is helmfile's default, so only a release's own word is a choice.
		NoWait: !either(own.Wait, nil, true),
	}
	out.Atomic, out.Labels = either(own.Atomic, all.Atomic, false) || either(own.RollbackOnFailure, all.RollbackOnFailure, false), map[string]string{}
	if limit := cmp.Or(own.HistoryMax, all.HistoryMax); limit != nil {
		out.HistoryMax = min(cmp.Or(max(*limit, 0), longestHistory), longestHistory)
	}
	maps.Copy(out.Labels, s.CommonLabels)
	maps.Copy(out.Labels, written.Labels)
	out.Labels["name"], out.Labels["namespace"], out.Labels["chart"] = out.Name, out.Namespace, written.Chart[strings.LastIndex(written.Chart, "/")+1:]
	if out.Chart.Version == "" && either(own.Devel, all.Devel, false) {
		out.Chart.Version = ">=0.0.0-0"
	}
	for i, text := range written.Needs {
		// The form is [[CONTEXT/]NAMESPACE/]NAME.
		parts := strings.Split(text, "/")
		need := Need{Place: s.placeOf(append(path, "needs", strconv.Itoa(i))...), Namespace: out.Namespace, Name: parts[len(parts)-1]}
		if len(parts) > 1 {
			need.Namespace = cmp.Or(s.Namespace, parts[len(parts)-2])
		}
		out.Needs = append(out.Needs, need)
	}
	return out
}

// chart tells a path, which is relative to the file, from REPO/NAME.
func (s *state) chart(name string) string {
	if name == "" || strings.Contains(name, "://") {
		return name
	}
	alias, _, _ := strings.Cut(name, "/")
	_, err := os.Stat(s.path(name))
	isRepository := slices.ContainsFunc(s.Repositories, func(r repository) bool { return r.Name == alias })
	if isRepository || err != nil && alias != name && alias != "" && !strings.HasPrefix(name, ".") {
		return name
	}
	name = s.path(name)
	if !filepath.IsAbs(name) && !strings.HasPrefix(name, ".") {
		return "./" + name
	}
	return name
}

// pinned gives the locked version of a chart that fits a range, or else the range.
func pinned(locked []lockedVersion, chart, wanted string) string {
	fits, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	for _, l := range locked {
		if version, versionErr := semver.NewVersion(l.Version); l.Name == chart && err == nil && versionErr == nil && fits.Check(version) {
			return l.Version
		}
	}
	return wanted
}

// holds reads a condition such as db.enabled from the environment's values.
func (r *Result) holds(s *state, condition string, at Place) bool {
	if literal, err := strconv.ParseBool(cmp.Or(condition, "true")); err == nil {
		return literal
	}
	path, ok := strings.CutSuffix(condition, ".enabled")
	values := s.RenderedValues
	for key := range strings.SplitSeq(path, ".") {
		values, _ = values[key].(map[string]any)
	}
	if !ok || values == nil {
		r.refuse(at, "the condition %s is not NAME.enabled, with NAME a map in the environment's values", condition)
	}
	return values["enabled"] == true
}

func (r *Result) values(s *state, written release, path []string) (all []Values) {
	for i, entry := range written.Values {
		at := s.placeOf(append(path, "values", strconv.Itoa(i))...)
		var value any
		if err := entry.Decode(&value); err != nil {
			r.refuse(at, "these values cannot be read; is a key given twice?")
			continue
		}
		switch value := value.(type) {
		case nil:
		case string:
			if fetch.IsURL(value) {
				all = append(all, Values{Place: at, Path: value})
				continue
			}
			pattern := s.path(written.ValuesPathPrefix + value)
			files, _ := filepath.Glob(pattern) // a bad pattern matches nothing
			if _, err := os.Stat(pattern); err == nil {
				files = []string{pattern}
			}
			switch handler := cmp.Or(written.MissingFileHandler, s.MissingFileHandler, "Error"); {
			case len(files) > 0:
			case handler == "Error":
				r.refuse(at, "there is no values file %s", pattern)
			case handler == "Warn":
				r.warn(at, "there is no values file %s", pattern)
			}
			for _, file := range files {
				all = append(all, Values{Place: at, Path: file})
			}
		case map[string]any, map[any]any:
			// helmfile hands Helm a file too, so that the types come out as they do there.
			text, err := yaml.Marshal(value)
			if err != nil {
				r.refuse(at, "these values cannot be read")
			}
			all = append(all, Values{Place: at, Text: text})
		default:
			r.refuse(at, "an entry of values is a file or a map")
		}
	}
	return all
}

// settings gives the arguments of one --set flag, and adds those of --set-file to the release.
func (r *Result) settings(s *state, written []setting, out *Release, path []string) (arguments []string) {
	for i, set := range written {
		path := append(slices.Clip(path), strconv.Itoa(i))
		r.judge(s, set.Others, set, path...)
		if slices.ContainsFunc(append(set.Values, set.Value), secretRef.MatchString) {
			r.refuse(s.placeOf(path...), secretRefMessage)
		}
		// helmfile skips an entry with an empty value.
		switch name := escapeSetting(set.Name); {
		case set.Value != "":
			arguments = append(arguments, name+"="+escapeSetting(set.Value))
		case set.File != "":
			out.Settings.File = append(out.Settings.File, name+"="+filepath.ToSlash(s.path(set.File)))
		case len(set.Values) > 0:
			items := make([]string, len(set.Values))
			for i, item := range set.Values {
				items[i] = escapeSetting(item)
			}
			arguments = append(arguments, name+"={"+strings.Join(items, ",")+"}")
		}
	}
	return arguments
}
