package picture

import (
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/object"
)

// A longer list of consequences starts closed, so that the next failure stays in sight.
const consequencesShown = 20

// A failure is a failed step, with the steps that it held back.
type failure struct {
	timelineRow
	Consequences []consequences
}

type consequences struct {
	Title string
	Names []string
}

// Short reports whether the list starts open.
func (c consequences) Short() bool { return len(c.Names) <= consequencesShown }

func failures(outcomes []executor.Outcome, rows map[object.ID]timelineRow) []failure {
	skipped, unfinished := map[object.ID][]string{}, map[object.ID][]string{}
	for _, o := range outcomes {
		for _, cause := range o.Causes() {
			if o.State == executor.Unfinished {
				unfinished[cause] = append(unfinished[cause], rows[o.ID].Name)
			} else if !o.State.OK() && o.State != executor.Failed {
				skipped[cause] = append(skipped[cause], rows[o.ID].Name)
			}
		}
	}
	var all []failure
	for _, o := range outcomes {
		if o.State != executor.Failed {
			continue
		}
		f := failure{timelineRow: rows[o.ID]}
		for _, c := range []consequences{{"Skipped because of it", skipped[o.ID]}, {"Unfinished because of it", unfinished[o.ID]}} {
			if len(c.Names) > 0 {
				f.Consequences = append(f.Consequences, c)
			}
		}
		all = append(all, f)
	}
	return all
}
