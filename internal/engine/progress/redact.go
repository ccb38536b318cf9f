package progress

import (
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/model/diff"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Redact returns text from the cluster with Secret values hidden.
func (r *Reporter) Redact(text string) string {
	if text == "" {
		return ""
	}
	r.loadSecrets()
	return r.Hider.Hide(text)
}

// redactEach is Redact for lines. It returns a copy.
func (r *Reporter) redactEach(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = r.Redact(line)
	}
	return lines
}

// loadSecrets calls Learn, the first time that it is needed.
func (r *Reporter) loadSecrets() {
	if r.Learn != nil {
		r.learned.Do(r.Learn)
	}
}

// message hides values in a step's message. That of a good end quotes no error, and is not worth a request.
func (r *Reporter) message(state run.State, text string) string {
	switch {
	case state == run.Kept, state == run.Gone:
		return r.Hider.HideLong(text)
	case state.OK():
		return r.Hider.Hide(text)
	}
	return r.Redact(text)
}

// Diff compares two states of an object, with Secret values hidden.
func (r *Reporter) Diff(id object.ID, before, after map[string]any) string {
	r.loadSecrets()
	return diff.Between(id, before, after, r.Hider)
}

// Plan returns a copy of a plan with Secret values hidden in its reasons and findings.
func (r *Reporter) Plan(plan *planner.Plan) *planner.Plan {
	clean := *plan
	clean.Steps, clean.Findings = slices.Clone(plan.Steps), slices.Clone(plan.Findings)
	for i, step := range clean.Steps {
		clean.Steps[i].Reason = r.Hider.HideLong(step.Reason)
		if step.Command != nil {
			clean.Steps[i].Reason = r.Hider.Hide(step.Reason)
		}
	}
	for i, finding := range clean.Findings {
		clean.Findings[i].Message = r.Hider.HideLong(finding.Message)
	}
	return &clean
}

// Error returns an error, which may be nil, with Secret values hidden in its text.
func (r *Reporter) Error(err error) error {
	if err == nil {
		return nil
	}
	hide := r.Hider.HideLong
	if apierr.Code(err) != 0 {
		hide = r.Redact
	}
	if text := hide(err.Error()); text != err.Error() {
		return &redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
