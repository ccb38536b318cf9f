package object

import (
	"regexp"
	"strings"
)

// A Command is one of a release's hooks in a helmfile: a program that is run on the user's machine.
type Command struct {
	Event Event
	// Args begins with the program. FailedArgs takes its place in a postsync hook of a release that has failed.
	Args, FailedArgs []string
	// Dir is the folder of the helmfile.
	Dir string
	// Kubeconfig is as in [HelmOptions].
	Kubeconfig string
	// ShowLogs shows its output even if it succeeds.
	ShowLogs bool
	Source   Source
}

// An Event says when a Command runs.
type Event string

// The events have helmfile's names.
const (
	PreSync       Event = "presync"
	PostSync      Event = "postsync"
	PreUninstall  Event = "preuninstall"
	PostUninstall Event = "postuninstall"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// String gives the command as it would be typed in a shell.
func (c Command) String() string {
	words := make([]string, len(c.Args))
	for i, word := range c.Args {
		words[i] = word
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
