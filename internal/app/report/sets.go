package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

type setEntry struct {
	Name     string         `json:"name"`
	Size     int            `json:"size"`
	LastRun  runEntry       `json:"lastRun"`
	Problem  string         `json:"problem,omitempty"`
	Failed   []string       `json:"failedReleases,omitempty"`
	Releases []releaseEntry `json:"releases,omitempty"`
}

type runEntry struct {
	Command string    `json:"command"`
	Outcome string    `json:"outcome"`
	Time    time.Time `json:"time"`
}

type setsDocument struct {
	Sets []setEntry `json:"sets"`
}

type statusDocument struct {
	setEntry
	Objects []memberEntry `json:"objects"`
}

type memberEntry struct {
	ID      object.ID    `json:"id"`
	Release string       `json:"release,omitempty"`
	State   string       `json:"state"`
	Reason  string       `json:"reason,omitempty"`
	Drifted bool         `json:"drifted"`
	Fields  []fieldEntry `json:"fields,omitempty"`
}

type fieldEntry struct {
	Path    string `json:"path"`
	Manager string `json:"manager,omitempty"`
	Change  string `json:"change"`
}

func editsOf(m executor.Member) (fields []fieldEntry) {
	for _, f := range m.Edits {
		fields = append(fields, fieldEntry(f))
	}
	return fields
}

func (f fieldEntry) String() string {
	switch f.Change {
	case "removed":
		return f.Path + " was removed"
	case "left":
		return f.Path + " was added by " + f.Manager + ", and an apply leaves it"
	}
	return f.Path + " was " + f.Change + " by " + f.Manager
}

func entryOf(set executor.Set) setEntry {
	return setEntry{set.Name, set.Size, runEntry{set.Command, string(set.Outcome), set.Time}, set.Problem, set.Failed, releaseEntries(set.Releases)}
}

func lastRun(set executor.Set) string {
	outcome := strings.Replace(string(set.Outcome), "running", "is running, or was killed", 1)
	text := fmt.Sprintf("%s %s, %s", set.Command, outcome, set.Time.UTC().Format(time.RFC3339))
	if len(set.Failed) > 0 {
		text += "; failed releases: " + strings.Join(set.Failed, ", ")
	}
	return plain.Line(text)
}

// Sets lists named sets, as text or json.
func Sets(w io.Writer, sets []executor.Set, format string) error {
	if format == "json" {
		document := setsDocument{make([]setEntry, len(sets))}
		for i, set := range sets {
			document.Sets[i] = entryOf(set)
		}
		return writeDocument(w, document)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if len(sets) == 0 {
		fmt.Fprintln(table, "No named sets.")
	} else {
		fmt.Fprintln(table, "SET\tOBJECTS\tLAST RUN")
	}
	for _, set := range sets {
		fmt.Fprintf(table, "%s\t%d\t%s\n", plain.Line(set.Name), set.Size, cmp.Or(plain.Line(set.Problem), lastRun(set)))
	}
	return table.Flush()
}

// Status shows a named set and each of its members, as text or json.
func Status(w io.Writer, set executor.Set, members []executor.Member, format string) error {
	if format == "json" {
		document := statusDocument{entryOf(set), make([]memberEntry, len(members))}
		for i, m := range members {
			document.Objects[i] = memberEntry{m.ID, m.Release, string(m.State), m.Reason, m.Drifted, editsOf(m)}
		}
		return writeDocument(w, document)
	}
	var tallies []string
	for _, group := range groupBy(members, func(m executor.Member) string { return string(m.State) }) {
		tallies = append(tallies, fmt.Sprintf("%d %s", len(group), group[0].State))
	}
	if drifted := filter(members, func(m executor.Member) bool { return m.Drifted }); len(drifted) > 0 {
		tallies = append(tallies, fmt.Sprintf("%d drifted", len(drifted)))
	}
	fmt.Fprintf(w, "Set %s has %s: %s.\nLast run: %s.\n\n", plain.Line(set.Name), count(len(members), "object"), strings.Join(tallies, ", "), lastRun(set))
	if err := releaseStatus(w, set, members); err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, m := range members {
		remark := plain.Line(m.Reason)
		if m.Drifted {
			remark = strings.TrimSuffix("drifted; "+remark, "; ")
		}
		fmt.Fprintln(table, strings.TrimSuffix(string(m.State)+"\t"+name(m.ID)+"\t"+remark, "\t"))
		for _, f := range editsOf(m) {
			fmt.Fprintln(table, "\t  "+plain.Line(f.String()))
		}
	}
	return table.Flush()
}

// Forgotten says that a set has ended, and that its objects have not.
func Forgotten(w io.Writer, set string, members int) error {
	_, err := fmt.Fprintf(w, "Forgot set %s. Nothing was deleted: it had %s.\n", set, count(members, "object"))
	return err
}
