package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

type releaseEntry struct {
	Name       string     `json:"name"`
	Namespace  string     `json:"namespace"`
	Chart      string     `json:"chart"`
	Version    string     `json:"version"`
	AppVersion string     `json:"appVersion"`
	Outcome    run.Ending `json:"outcome"`
	Revision   int        `json:"revision,omitempty"`
	Time       time.Time  `json:"time,omitzero"`
}

func releaseEntries(releases []run.Release) []releaseEntry {
	entries := make([]releaseEntry, len(releases))
	for i, release := range releases {
		entries[i] = releaseEntry(release)
	}
	return entries
}

func releaseName(r run.Release) string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func chartOf(r run.Release) string {
	return plain.Line(cmp.Or(strings.TrimSpace(r.Chart+" "+r.Version), "-"))
}

// describeChange gives untrusted text such as "upgrade web/ingress-nginx 4.14.0 → 4.15.1".
func describeChange(c object.ReleaseChange) string {
	version := cmp.Or(c.To, c.From)
	if c.From != "" && c.To != "" && c.From != c.To {
		version = c.From + " → " + c.To
	}
	text := strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Action, c.Release, version))
	switch {
	case c.Restores > 0:
		text += fmt.Sprintf(" (restores its revision %d, as revision %d)", c.Restores, c.Revision)
	case c.Revision > 0:
		text += fmt.Sprintf(" (revision %d)", c.Revision)
	}
	return text
}

type releasesDocument struct {
	Releases []listedRelease `json:"releases"`
}

type listedRelease struct {
	Set string `json:"set"`
	releaseEntry
}

// Releases lists the releases of some sets, as text or json.
func Releases(w io.Writer, sets []executor.Set, format string) error {
	if format == "json" {
		document := releasesDocument{[]listedRelease{}}
		for _, set := range sets {
			for _, release := range releaseEntries(set.Releases) {
				document.Releases = append(document.Releases, listedRelease{set.Name, release})
			}
		}
		return writeDocument(w, document)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "RELEASE\tREVISION\tCHART\tOUTCOME\tUPDATED\tSET")
	for _, set := range sets {
		for _, r := range set.Releases {
			fmt.Fprintf(table, "%s\t%s\t%s\n", releaseColumns(r), r.Time.UTC().Format(time.RFC3339), plain.Line(set.Name))
		}
		if set.Problem != "" {
			fmt.Fprintf(table, "unknown\t\t\t\t\t%s: %s\n", plain.Line(set.Name), plain.Line(set.Problem))
		}
	}
	return table.Flush()
}

func releaseColumns(r run.Release) string {
	return fmt.Sprintf("%s\t%d\t%s\t%s", plain.Line(releaseName(r)), r.Revision, chartOf(r), plain.Line(string(r.Outcome)))
}

// releaseStatus writes a line for each release of a set, with how many of its members are ready.
func releaseStatus(w io.Writer, set executor.Set, members []executor.Member) error {
	if len(set.Releases) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "RELEASE\tREVISION\tCHART\tOUTCOME\tREADY")
	for _, r := range set.Releases {
		own := filter(members, func(m executor.Member) bool { return m.Release == releaseName(r) })
		fmt.Fprintf(table, "%s\t%d/%d\n", releaseColumns(r), len(filter(own, func(m executor.Member) bool { return m.State == run.MemberReady })), len(own))
	}
	fmt.Fprintln(table)
	return table.Flush()
}
