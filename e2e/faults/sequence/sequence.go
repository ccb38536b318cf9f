// Package sequence makes, from a seed, what may happen to one set over the years:
// commands of kdag, and between them what other people and tools do to the cluster.
package sequence

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"kdag.dev/kdag/manifest"
)

// A Command is what a Step asks of kdag.
type Command string

// The commands.
const (
	Apply Command = "apply"
	// SavedPlan is plan --out, the step's Between, and apply --plan.
	SavedPlan Command = "saved plan"
	Rollback  Command = "rollback"
	// TwoApplies starts the step's Input and its Rival at once.
	TwoApplies Command = "two applies"
	// Rename is forget, and an apply under a new name.
	Rename Command = "rename"
	Delete Command = "delete"
	// UnnamedDelete has the files, and no --name.
	UnnamedDelete Command = "unnamed delete"
)

// A Step is one command, and what others do before it.
type Step struct {
	Command         Command
	Input, Rival    *Input
	Before, Between []Edit

	DeleteData, DeleteForeign, RollbackOnFailure bool
	// Faults spoils the command's requests.
	Faults bool
	// Kill is zero for a command that runs to its end.
	Kill Kill
}

// A Kill is a SIGKILL, sent when kdag starts the request after so many writes, or after so many requests.
type Kill struct{ Writes, Requests int }

// A Sequence has names of its own, so that many can share a cluster.
type Sequence struct {
	Prefix string
	// Home is the namespace of the set's record.
	Home  string
	Steps []Step
}

// New makes the Sequence of a seed. A basic one has no chart, rollback, saved plan or rename, so that the first release can play it.
func New(seed uint64, basic bool) *Sequence {
	g := &generator{random: rand.New(rand.NewPCG(seed, 1)), prefix: "q" + strconv.FormatUint(seed, 10), basic: basic}
	input := g.firstInput()
	s := &Sequence{Prefix: g.prefix, Home: pick(g, "default", g.prefix+"-a"), Steps: []Step{g.spoil(Step{Command: Apply, Input: input})}}
	for range 3 + g.random.IntN(3) {
		step := Step{Command: Apply, Before: g.edits(input, g.random.IntN(4)), DeleteData: g.oneIn(6), DeleteForeign: g.oneIn(8)}
		if !basic {
			step.Command = pick(g, Apply, Apply, Apply, Apply, Apply, SavedPlan, SavedPlan, Rollback, Rollback, TwoApplies, Rename)
		}
		step.Input = g.next(input, step.Before)
		switch {
		case step.Command == SavedPlan:
			step.Between = g.edits(input, g.random.IntN(2))
		case step.Command == TwoApplies:
			step.Rival = g.rival(step.Input)
		case step.Command == Apply && g.oneIn(4):
			// The next input goes on from the last good one.
			step.Input, step.RollbackOnFailure = g.broken(step.Input), !basic && g.oneIn(2)
			s.Steps = append(s.Steps, g.spoil(step))
			continue
		}
		s.Steps, input = append(s.Steps, g.spoil(step)), step.Input
	}
	last := Step{Command: pick(g, Delete, Delete, Delete, UnnamedDelete), Input: input, Before: g.edits(input, g.random.IntN(4)),
		DeleteData: g.oneIn(2), DeleteForeign: g.oneIn(3)}
	if spoiled := g.spoil(last); spoiled.Kill != (Kill{}) {
		s.Steps, last.Before = append(s.Steps, spoiled), g.edits(input, g.random.IntN(2))
	}
	s.Steps = append(s.Steps, last)
	return s
}

type generator struct {
	random *rand.Rand
	prefix string
	basic  bool
	// count numbers all that needs a name or a stamp.
	count int
	// removed holds the objects that have left the input, and may come back.
	removed []Object
}

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) number() int { g.count++; return g.count }

func (g *generator) name() string { return g.prefix + "-o" + strconv.Itoa(g.number()) }

// object picks an object that is no hook, of one of some kinds, or gives nil.
func (g *generator) object(in *Input, kinds ...string) *Object {
	var fit []*Object
	for i, o := range in.Objects {
		if o.Hook == "" && slices.Contains(kinds, o.ID.Kind) {
			fit = append(fit, &in.Objects[i])
		}
	}
	if len(fit) == 0 {
		return nil
	}
	return pick(g, fit...)
}

func (g *generator) namespace(in *Input) manifest.ID { return g.object(in, "Namespace").ID }

func (g *generator) spoil(step Step) Step {
	step.Faults = g.oneIn(8)
	if step.Command != TwoApplies && g.oneIn(3) {
		step.Kill = pick(g, Kill{Writes: 1 + g.random.IntN(8)}, Kill{Writes: 1 + g.random.IntN(24)}, Kill{Requests: 1 + g.random.IntN(120)})
	}
	return step
}
