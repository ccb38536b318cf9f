package main

import (
	"fmt"
	"io"
	"time"
)

// chainLength is the critical path of uneven-chains.yaml.
const chainLength = 8 * time.Second

// A target is a bound on a figure made from kdag's median and, for a ratio, another.
type target struct {
	name    string
	work    string
	against entry
	figure  func(own, other sample) float64
	format  string
	bound   float64
	isFloor bool
}

func faster(work, peer string, times float64) target {
	return target{
		name: work + ": times as fast as " + peer, work: work, against: entry{work, peer}, format: "%.2f×", bound: times, isFloor: true,
		figure: speedRatio,
	}
}

func within(work, other string, times float64) target {
	return target{name: work + ": time against " + other, work: work, against: entry{work, other}, format: "%.2f×", bound: times, figure: timeRatio}
}

func ceiling(work, name string, figure func(sample) float64, format string, bound float64) target {
	return target{
		name: work + ": " + name, work: work, against: entry{work, kdag}, format: format, bound: bound,
		figure: func(own, _ sample) float64 { return figure(own) },
	}
}

// tenfold bounds what ten times the size may cost.
func tenfold(large, small, name string, ratio func(own, other sample) float64, bound float64) target {
	return target{name: large + ": " + name + " against a tenth", work: large, against: entry{small, kdag}, figure: ratio, format: "%.2f×", bound: bound}
}

func memoryRatio(own, other sample) float64 { return peakMegabytes(own) / peakMegabytes(other) }
func timeRatio(own, other sample) float64   { return own.elapsed.Seconds() / other.elapsed.Seconds() }
func speedRatio(own, other sample) float64  { return timeRatio(other, own) }
func peakMegabytes(s sample) float64        { return float64(s.peakBytes) / 1e6 }

// An install or a delete has two targets, of which it must meet one: against the lower bound, or against its peers.
var targets = []target{
	within(platformInstall, lowerBound, 1.15), faster(platformInstall, helmfile, 3),
	ceiling(platformInstall, "peak memory", peakMegabytes, "%.0f MB", 500),
	{name: platformApply + ": times as fast as helmfile sync", work: platformApply, against: entry{platformSync, helmfile},
		figure: speedRatio, format: "%.2f×", bound: 30, isFloor: true},
	faster(platformApply, helmfile, 5),
	faster(platformRelease, helm, 2),
	faster(platformDiff, helmfile, 10),
	within(platformDelete, lowerBound, 1.25), faster(platformDelete, helmfile, 2),
	within(install, lowerBound, 1.15), faster(install, kapp, 3), faster(install, kubectl, 3),
	ceiling(install, "requests for each object", func(s sample) float64 { return float64(s.requests) / float64(s.written) }, "%.2f", 2),
	ceiling(install, "peak memory", peakMegabytes, "%.0f MB", 300),
	faster(reapply, kapp, 15), faster(reapply, kubectl, 15),
	within(remove, lowerBound, 1.25), faster(remove, kapp, 2), faster(remove, kubectl, 2),
	within(plainObjects, bare, 1.15),
	faster(renderElastisys, helmfile, 1.5),
	ceiling(largeIndex, "peak memory", peakMegabytes, "%.0f MB", 200),
	ceiling(largeIndex, "CPU time", func(s sample) float64 { return s.cpu.Seconds() }, "%.2f s", 2),
	{name: hookAmongMany + ": memory against none", work: hookAmongMany, against: entry{hookAlone, kdag}, figure: memoryRatio, format: "%.2f×", bound: 1.1},
	tenfold(manyHistories, fewHistories, "time", timeRatio, 11),
	tenfold(manyOwners, fewOwners, "time", timeRatio, 11),
	tenfold(manyKustomizations, fewKustomizations, "time", timeRatio, 11),
	tenfold(planLarge, planSmall, "time", timeRatio, 11),
	tenfold(manyReleases, fewReleases, "time", timeRatio, 11),
	tenfold(manyReleases, fewReleases, "memory", memoryRatio, 11),
	tenfold(manyWildcards, fewWildcards, "time", timeRatio, 11),
	tenfold(largePicture, smallPicture, "time", timeRatio, 11),
	tenfold(manySecrets, fewSecrets, "time", timeRatio, 11),
	tenfold(manyForeign, fewForeign, "memory", memoryRatio, 1.2),
	ceiling(planLarge, "peak memory", peakMegabytes, "%.0f MB", 700),
	ceiling(planWaves, "time", func(s sample) float64 { return s.elapsed.Seconds() }, "%.2f s", 5),
	ceiling(planWaves, "edges", func(s sample) float64 { return float64(s.edges) }, "%.0f", 50_000),
	ceiling(unevenChains, "time against the critical path", func(s sample) float64 { return timeRatio(s, sample{elapsed: chainLength}) }, "%.2f×", 1.15),
}

func (r *results) printTargets(out io.Writer) {
	fmt.Fprint(out, "| kdag | Measured | Target | Met |\n|---|--:|--:|---|\n")
	for _, t := range targets {
		own, haveOwn := r.median(entry{t.work, kdag})
		other, haveOther := r.median(t.against)
		if !haveOwn || !haveOther {
			continue
		}
		value := t.figure(own, other)
		sign, met := "≤", value <= t.bound
		if t.isFloor {
			sign, met = "≥", value >= t.bound
		}
		verdict := "**no**"
		if met {
			verdict = "yes"
		}
		fmt.Fprintf(out, "| %s | %s | %s %s | %s |\n", t.name, fmt.Sprintf(t.format, value), sign, fmt.Sprintf(t.format, t.bound), verdict)
	}
}
