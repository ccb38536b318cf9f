// Package standin lets any program that links kdag take the place of helm and kustomize in a run of helmfile.
//
// kdag links its own executable into a private folder under those names. When it is started from there, this package writes its
// arguments to a file in that folder, waits for the kdag that started helmfile to answer, prints the answer and exits.
//
// It imports so little in order to be initialised before the Kubernetes libraries, which take longer than the whole call.
package standin

import (
	"os"
	"strconv"
	"time"
)

// Folder is the name of the folder that has the links and the calls.
const Folder = "kdag-stand-in"

// The endings of a call's files. A request has the working directory, the program and its arguments, with a NUL between them.
// An answer has Success or any other byte, and then the text to print.
// Or it has Forward, and then a program, and names and values of variables, with a NUL between them.
const (
	Request = ".request"
	Answer  = ".answer"
	Success = '0'
	Forward = '>'
)

// Poll is how often each side looks for the other's file.
const Poll = time.Millisecond

func init() {
	folder, _ := split(os.Args[0])
	if folder == "" && (os.Args[0] == "helm" || os.Args[0] == "helm.exe") {
		folder = fields(os.Getenv("PATH"), os.PathListSeparator)[0]
	}
	if _, name := split(folder); name == Folder {
		os.Exit(call(folder))
	}
}

func split(path string) (folder, name string) {
	for i := len(path) - 1; i >= 0; i-- {
		if os.IsPathSeparator(path[i]) {
			return path[:i], path[i+1:]
		}
	}
	return "", path
}

func call(folder string) (exitCode int) {
	request, err := os.Getwd()
	for _, argument := range os.Args {
		request += "\x00" + argument
	}
	name := folder + "/" + strconv.Itoa(os.Getpid())
	if err != nil || Write(name+Request, []byte(request)) != nil {
		return 1
	}
	for ; ; time.Sleep(Poll) {
		answer, err := os.ReadFile(name + Answer)
		if err == nil {
			_ = os.Remove(name + Answer) // the whole folder goes later
			if answer[0] == Forward {
				return forward(fields(string(answer[1:]), 0))
			} else if answer[0] != Success {
				_, _ = os.Stderr.Write(answer[1:])
				return 1
			}
			_, _ = os.Stdout.Write(answer[1:]) // helmfile reports output that is cut short
			return 0
		}
		if _, err := os.Stat(folder); err != nil {
			return 1
		}
	}
}

func fields(text string, separator byte) (parts []string) {
	start := 0
	for i := range len(text) {
		if text[i] == separator {
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// forward runs the real program in the stand-in's place. It first sets the variables that are given.
func forward(words []string) (exitCode int) {
	for i := 1; i+1 < len(words); i += 2 {
		_ = os.Setenv(words[i], words[i+1]) // the names are valid
	}
	process, err := os.StartProcess(words[0], os.Args, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
	if err != nil {
		return 1
	}
	state, err := process.Wait()
	if err != nil {
		return 1
	}
	return state.ExitCode()
}

// Write makes a file appear whole.
func Write(path string, data []byte) error {
	if err := os.WriteFile(path+".part", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}
