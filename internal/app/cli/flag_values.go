package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// A choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(text)
	return nil
}

func choose[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...string) {
	command.Flags().VarP(choice[T]{value, allowed}, name, shorthand, usage)
	complete(command, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// A count is a whole number with a floor.
type count struct {
	least int
	shown string
	set   func(int)
}

func (c count) String() string { return c.shown }
func (c count) Type() string   { return "N" }

func (c count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < c.least {
		return fmt.Errorf("give a whole number, at least %d", c.least)
	}
	c.set(n)
	return nil
}

// A span is a duration that is not negative.
type span struct{ value *time.Duration }

func (s span) Type() string { return "duration" }

func (s span) String() string {
	if *s.value == 0 {
		return ""
	}
	return s.value.String()
}

func (s span) Set(text string) (err error) {
	*s.value, err = time.ParseDuration(text)
	if err != nil || *s.value < 0 {
		return errors.New("give a duration, such as 90s or 15m")
	}
	return nil
}

// A checkedText is a flag whose value must pass a check.
type checkedText struct {
	value       *string
	placeholder string
	check       func(string) error
}

func (t checkedText) String() string { return *t.value }
func (t checkedText) Type() string   { return t.placeholder }

func (t checkedText) Set(text string) error {
	*t.value = text
	return t.check(text)
}
