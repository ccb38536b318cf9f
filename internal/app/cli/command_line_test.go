package cli

import (
	"strings"
	"testing"

	"kdag.dev/kdag/object"
)

func TestTheSuggestedCommandHidesSettingsThatAreNamedLikeSecrets(t *testing.T) {
	a := &app{name: "kdag", args: []string{"apply", "--set", "db.password=hunter2", "--state-values-set=api.token=hunter3", "--state-values-set", "size=3"}}
	const want = "kdag apply --set 'db.password=(hidden)' '--state-values-set=api.token=(hidden)' --state-values-set size=3"
	if got := a.commandLine(&object.Bundle{}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheSuggestedCommandKeepsAPathAfterAFlagWithItsValue(t *testing.T) {
	a := &app{name: "kdag", args: []string{"apply", "--set=size=3", "./secrets-chart"}}
	if got := a.commandLine(&object.Bundle{}); !strings.HasSuffix(got, " ./secrets-chart") {
		t.Errorf("got %s", got)
	}
}
