package cli

import (
	"reflect"
	"testing"

	"kdag.dev/kdag/manifest"
)

func TestTheOldChartOfARehearsalIsNotLookedForInTheNewOnesRepository(t *testing.T) {
	flags := chartFlags{name: "web", chart: manifest.Chart{Repo: "https://charts.example.com", Version: "2.0.0", Password: "p", Set: []string{"a=1"}}}
	if got, want := flags.forOldChart(nil), (manifest.Chart{Set: []string{"a=1"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	flags = chartFlags{chart: manifest.Chart{Release: "web", Password: "p", Set: []string{"a=1"}}}
	want := manifest.Chart{Release: "web", Password: "p", ValuesFiles: []string{"old.yaml"}}
	if got := flags.forOldChart(want.ValuesFiles); !reflect.DeepEqual(got, want) {
		t.Errorf("with values of its own: got %+v, want %+v", got, want)
	}
}
