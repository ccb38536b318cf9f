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
	// Release is the only one that the command bears on, or is empty. Selector picks it, as the value of -l.
	Release, Selector string
	// Rerender names a release whose values are to be generated again.
	Rerender string

	DeleteData, DeleteForeign, RollbackOnFailure bool
	// Faults spoils the command's requests.
	Faults bool
	// Kill is zero for a command that runs to its end.
	Kill Kill
}

// A Kill is a SIGKILL, sent when kdag starts the request after so many writes, or after so many requests.
type Kill struct {
	Writes, Requests int
	// AtHook sends it while a hook runs instead, and keeps that hook running into the next command.
	AtHook bool
}

// A Sequence has names of its own, so that many can share a cluster.
type Sequence struct {
	Prefix string
	// Home is the namespace of the set's record.
	Home    string
	Steps   []Step
	Catalog Catalog
}

// New makes the Sequence of a seed. A basic one has no chart, operator, rollback, saved plan or rename, so that the first release can play it.
func New(seed uint64, basic bool) *Sequence {
	g := &generator{random: rand.New(rand.NewPCG(seed, 1)), prefix: "q" + strconv.FormatUint(seed, 10), basic: basic}
	input := g.firstInput()
	s := &Sequence{Prefix: g.prefix, Home: pick(g, "default", g.prefix+"-a"), Steps: []Step{g.spoil(Step{Command: Apply, Input: input})}}
	for length := 4 + g.random.IntN(3); len(s.Steps) < length; {
		if last := s.Steps[len(s.Steps)-1]; last.Kill.AtHook && g.oneIn(2) {
			s.Steps = append(s.Steps, Step{Command: last.Command, Input: last.Input, Release: last.Release, Selector: last.Selector})
			continue
		}
		step := Step{Command: Apply, Before: g.edits(input, g.random.IntN(4)), DeleteData: g.oneIn(6), DeleteForeign: g.oneIn(8)}
		if !basic {
			step.Command = g.command(s.Steps)
		}
		step.Input = g.next(input, step.Before)
		g.narrow(&step, s.Steps)
		switch {
		case step.Command == SavedPlan:
			step.Between = g.edits(input, g.random.IntN(2))
		case step.Command == TwoApplies:
			step.Rival = g.rival(step.Input)
		case step.Command == Apply && step.Release == "" && g.oneIn(4):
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
	s.Catalog = catalogOf(s.Steps)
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

// command draws a rollback only once there may be a revision to go back to.
func (g *generator) command(earlier []Step) Command {
	if len(earlier) > 1 && slices.ContainsFunc(earlier[:len(earlier)-1], func(s Step) bool { return s.Kill == Kill{} }) && g.random.IntN(5) < 2 {
		return Rollback
	}
	return pick(g, Apply, Apply, Apply, Apply, Apply, Apply, SavedPlan, SavedPlan, TwoApplies, Rename)
}

func (g *generator) spoil(step Step) Step {
	step.Faults = g.oneIn(8)
	if g.interruptsHook(step) {
		step.Kill.AtHook = true
	} else if step.Command != TwoApplies && g.oneIn(3) {
		step.Kill = pick(g, Kill{Writes: 1 + g.random.IntN(8)}, Kill{Writes: 1 + g.random.IntN(24)}, Kill{Requests: 1 + g.random.IntN(120)})
	}
	return step
}
