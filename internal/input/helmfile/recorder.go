package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/helmpath"

	"kdag.dev/kdag/internal/input/helmfile/standin"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/program"
)

// A recorder runs helmfile with kdag in the place of helm and kustomize, and answers the calls that helmfile makes to them.
type recorder struct {
	*reader.Session
	// folder is private, and has every file that helmfile writes for Helm.
	folder string
	// flags are for every run of helmfile, and given is the user's own helmfile.
	flags []string
	given helmfileInput

	// mu guards the rest, since helmfile makes calls side by side.
	mu sync.Mutex
	// calls has the last template call of each release, by NAMESPACE/NAME, and charts what is known of each folder that helmfile has prepared.
	calls  map[string]*templateCall
	charts map[string]*preparedChart
	// secrets has each encrypted file that helmfile has asked for, and decrypted the values in them.
	secrets   []*secretFile
	decrypted []string
	// repositories has the URL of each, by name.
	repositories map[string]string
	// isBuilt is set once helmfile build has run.
	isBuilt bool
	// failure is the first error of an answer.
	failure error
}

// A helmfileInput tells helmfile what to read. text is its standard input, and dir its working directory. Both may be empty.
type helmfileInput struct {
	flags []string
	dir   string
	text  []byte
}

// downloadsFolder is where, in a recorder's folder, helmfile keeps remote files.
const downloadsFolder = "cache"

// standInPrefix starts the names of the links that helmfile is given by its flags.
const standInPrefix = "kdag-"

func newRecorder(s *reader.Session, given helmfileInput) (*recorder, error) {
	folder, err := os.MkdirTemp("", "kdag-helmfile-")
	if err != nil {
		return nil, err
	}
	s.Defer(func() { _ = os.RemoveAll(folder) }) // there is nothing else to try
	r := &recorder{Session: s, folder: folder, given: given, calls: map[string]*templateCall{}, charts: map[string]*preparedChart{},
		repositories: map[string]string{}, flags: []string{"--quiet", "--no-color", "--strip-args-values-on-exit-error"}}
	self, err := os.Executable()
	errs := []error{err}
	for _, name := range []string{standin.Folder, "tmp", "plugins/secrets"} {
		errs = append(errs, os.MkdirAll(r.path(name), 0o700))
	}
	errs = append(errs, os.WriteFile(r.path("plugins/secrets/plugin.yaml"), []byte("name: secrets\nversion: 4.0.0\n"), 0o600))
	// For an environment's secrets, helmfile may ignore its flag and run the helm on PATH.
	for _, name := range []string{"helm", standInPrefix + "helm", standInPrefix + "kustomize"} {
		link, path := os.Symlink, r.path(standin.Folder+"/"+name)
		if runtime.GOOS == "windows" { // where a symbolic link takes special rights
			link, path = os.Link, path+".exe"
		}
		errs = append(errs, link(self, path))
		if tool, byFlag := strings.CutPrefix(name, standInPrefix); byFlag {
			r.flags = append(r.flags, "--"+tool+"-binary", path)
		}
	}
	return r, errors.Join(errs...)
}

// callFor returns what helmfile has handed to Helm for a release, or nil.
func (r *recorder) callFor(release *Release) *templateCall {
	return r.calls[release.Namespace+"/"+release.Name]
}

func (r *recorder) path(name string) string { return filepath.Join(r.folder, name) }

// run runs one command of helmfile, and answers its calls until it ends.
func (r *recorder) run(ctx context.Context, from helmfileInput, args ...string) ([]byte, error) {
	serving, stop := context.WithCancel(ctx)
	var answers sync.WaitGroup
	answers.Go(func() { r.serve(serving, &answers) })
	output, err := r.start(ctx, from, args...)
	stop()
	answers.Wait()
	r.isBuilt = true
	r.removeDecryptedFiles()
	if err != nil {
		return nil, cmp.Or(r.failure, err)
	}
	return output, nil
}

func (r *recorder) start(ctx context.Context, from helmfileInput, args ...string) ([]byte, error) {
	call := program.Call{Args: slices.Concat([]string{"helmfile"}, from.flags, r.flags, args, []string{"--sequential-helmfiles"}), Env: []string{
		"HELMFILE_UPGRADE_NOTICE_DISABLED=true", "HELMFILE_INTERACTIVE=false", "HELM_X_HELM3=true", "HELM_PLUGINS=" + r.path("plugins"),
		"HELMFILE_CACHE_HOME=" + r.path(downloadsFolder), "TMPDIR=" + r.path("tmp"), "TMP=" + r.path("tmp"), "HELMFILE_TEMPDIR=",
		"PATH=" + r.path(standin.Folder) + string(os.PathListSeparator) + os.Getenv("PATH"), "CHARTIFY_TEMPDIR="}}
	if from.text != nil {
		// The text has its namespace already, and is no template.
		call.Dir, call.Stdin, call.Env = from.dir, from.text, append(call.Env, "HELMFILE_NAMESPACE=", "HELMFILE_RENDER_YAML=")
	}
	output, log, err := r.Run(ctx, call)
	// Before version 1.2, helmfile always took its files in turn.
	if err != nil && bytes.Contains(log, []byte("unknown flag: --sequential-helmfiles")) {
		call.Args = call.Args[:len(call.Args)-1]
		output, log, err = r.Run(ctx, call)
	}
	if err != nil {
		return nil, program.Explain(err, withoutValues(log), 6)
	}
	return output, nil
}

func (r *recorder) serve(ctx context.Context, answers *sync.WaitGroup) {
	for ; ctx.Err() == nil; time.Sleep(standin.Poll) {
		entries, _ := os.ReadDir(r.path(standin.Folder)) // helmfile fails if the folder is gone
		for _, entry := range entries {
			name, isRequest := strings.CutSuffix(r.path(standin.Folder+"/"+entry.Name()), standin.Request)
			if !isRequest {
				continue
			}
			request, err := os.ReadFile(name + standin.Request)
			if err != nil || os.Remove(name+standin.Request) != nil {
				continue
			}
			answers.Go(func() {
				words := strings.Split(string(request), "\x00")
				_ = standin.Write(name+standin.Answer, []byte(r.respond(ctx, words[0], words[1], words[2:]))) // the stand-in ends when the folder is removed
			})
		}
	}
}

// respond returns the answer to one request. A hook or a template that runs helm gets the user's own.
func (r *recorder) respond(ctx context.Context, dir, link string, args []string) string {
	tool, byFlag := strings.CutPrefix(strings.TrimSuffix(filepath.Base(link), ".exe"), standInPrefix)
	if decrypts := len(args) > 2 && slices.Equal(args[len(args)-3:len(args)-1], []string{"secrets", "decrypt"}); !byFlag && !decrypts {
		if path, err := exec.LookPath(tool); err == nil {
			plugins := cmp.Or(os.Getenv("HELM_PLUGINS"), helmpath.DataPath("plugins"))
			return string(standin.Forward) + strings.Join([]string{path, "PATH", os.Getenv("PATH"), "HELM_PLUGINS", plugins}, "\x00")
		} else if !slices.Contains(args, "version") {
			return "1the program helm is not on PATH"
		}
	}
	text, err := r.answer(ctx, dir, tool, args)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failure = cmp.Or(r.failure, err)
		return "1" + err.Error()
	}
	return string(standin.Success) + text
}
