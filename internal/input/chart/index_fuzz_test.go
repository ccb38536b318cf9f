package chart

import (
	"slices"
	"testing"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"
)

// entriesOf reads each version of a chart as a download does.
func entriesOf(x *index, name string) (entries []entry, err error) {
	listed, _, err := x.versionsOf(name)
	for _, e := range listed {
		whole, err := x.whole(name, e)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{Version: e.Version, Digest: whole.Digest, URLs: whole.URLs})
	}
	return entries, err
}

// No text makes the reader panic. And in an index that is laid out as Helm writes it, no chart's own text hides an entry or passes for one.
func FuzzIndex(f *testing.F) {
	f.Add("apiVersion: v1\nentries:\n  web:\n  - urls: [web-1.0.0.tgz]\n    version: 1.0.0\n  - version: \"2.0\"\n    digest: abc\n", "1.0.0")
	f.Add("entries:\r\n  'web':\r\n    - &a {version: 1.0.0}\r\n    # a comment\r\n    - <<: *a\r\n      version: 2.0.0\r\n", "1.0")
	f.Add(`{"entries": {"web": [{"version": "1.0.0", "urls": ["a\/b"]}]}}`, "v1.0.0-rc.1+build")
	f.Add("version: 9.9.9\n- version: 8.8.8\n\nweb:\n", "1")
	f.Add("<html>", "1.0.0")
	f.Fuzz(func(t *testing.T, text, version string) {
		_, _ = entriesOf(newIndex([]byte(text)), "web") // it may be anything

		// Helm publishes no other version.
		if _, err := semver.NewVersion(version); err != nil {
			version = "1.0.0"
		}
		type published struct {
			Annotations map[string]string `json:"annotations"`
			Description string            `json:"description"`
			Digest      string            `json:"digest"`
			URLs        []string          `json:"urls"`
			Version     string            `json:"version"`
		}
		publish := func(version, url string) published {
			return published{map[string]string{"version": text}, text, "digest", []string{url}, version}
		}
		data, err := yaml.Marshal(map[string]map[string][]published{"entries": {
			"db": {publish("3.0.0", "db.tgz")}, "web": {publish(version, "new.tgz"), publish("0.1.0", "old.tgz")}}})
		if err != nil {
			return
		}
		want, err := newIndex(data).parsed()
		if err != nil {
			return
		}
		got, err := entriesOf(newIndex(data), "web")
		if err != nil || !slices.EqualFunc(got, want["web"], func(a, b entry) bool {
			return a.Version == b.Version && a.Digest == b.Digest && slices.Equal(a.URLs, b.URLs)
		}) {
			t.Errorf("got %q and %v, want %q, from:\n%s", got, err, want["web"], data)
		}
	})
}
