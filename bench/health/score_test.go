package main

import (
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
)

func TestVerdictsOnLabelledObjects(t *testing.T) {
	cases, err := readCases(corpus.Path(t, "health", "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	all := scoreOf(cases, false)
	if all.unhealthy.of == 0 || all.unhealthy.percent() < 85 || all.healthy.percent() > 3 || all.healthyFailed > 0 {
		t.Errorf("held back %s of the unhealthy and %s of the healthy, and failed %d of those; want at least 85%%, at most 3%% and none",
			all.unhealthy, all.healthy, all.healthyFailed)
	}
	general := scoreOf(cases, true)
	if general.mean(unhealthy) < 85 || general.mean(healthy) > 4 || general.healthyFailed > 0 {
		t.Errorf("by the general rules, a group has %.1f%% of its unhealthy and %.1f%% of its healthy held back, and %d of those failed; "+
			"want at least 85%%, at most 4%% and none",
			general.mean(unhealthy), general.mean(healthy), general.healthyFailed)
	}
}
