package record_test

import (
	"testing"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/record"
)

func TestTheSentencesOfFormat2BecomeCodes(t *testing.T) {
	for sentence, want := range map[annotations.Mark]annotations.Mark{
		"":                    "",
		"the Config keeps it": annotations.InConfig,
		"marked as part of a chart's crds folder":             annotations.InChartCRDs,
		"marked kdag.dev/keep: true":                          "kdag.dev/keep=true",
		"marked argocd.argoproj.io/sync-options: Prune=false": "argocd.argoproj.io/sync-options=Prune=false",
	} {
		body := record.Body{Members: []record.Member{{Keep: record.Keep{OnDelete: sentence, OnPrune: sentence}, AdoptedFrom: "Helm release shop"}}}
		body.Migrate(2)
		body.Migrate(record.Format)
		if m := body.Members[0]; m.OnDelete != want || m.OnPrune != want || m.AdoptedFrom != "helm/shop" || want.Reason() != string(sentence) {
			t.Errorf("%q became %+v, which reads %q", sentence, m, want.Reason())
		}
	}
}
