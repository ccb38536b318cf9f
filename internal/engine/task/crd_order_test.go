package task

import (
	"testing"
	"time"
)

func TestWhichCRDGoesFirst(t *testing.T) {
	for name, test := range map[string]struct {
		own, other crdPlace
		want       time.Duration
	}{
		"itself":                       {crdPlace{after: 104}, crdPlace{after: 104}, 0},
		"a few more requests follow":   {crdPlace{after: 104}, crdPlace{after: 112}, 0},
		"one more pod follows":         {crdPlace{after: 110}, crdPlace{before: 4, after: 204}, patiencePerSlowStep},
		"three more pods follow":       {crdPlace{after: 2}, crdPlace{after: 310}, 3 * patiencePerSlowStep},
		"the other is less urgent":     {crdPlace{after: 310}, crdPlace{after: 2}, 0},
		"the other waits for a pod":    {crdPlace{after: 2}, crdPlace{before: 103, after: 310}, 0},
		"the other has a webhook":      {crdPlace{after: 2}, crdPlace{after: 310, isGated: true}, 0},
		"both wait for the same hooks": {crdPlace{before: 205, after: 2}, crdPlace{before: 209, after: 106}, patiencePerSlowStep},
	} {
		if got := test.own.yieldFor(test.other); got != test.want {
			t.Errorf("%s: waits %s, want %s", name, got, test.want)
		}
	}
}
