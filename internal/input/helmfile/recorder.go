package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"kdag.dev/kdag/internal/input/helmfile/standin"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/program"
)

// A recorder runs helmfile with kdag in the place of helm and kustomize, and answers the calls that helmfile makes to them.
type recorder struct {
	*reader.Session
	// folder is private, and has every file that helmfile writes for Helm.
	folder string
	flags  []string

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

func newRecorder(s *reader.Session, flags []string) (*recorder, error) {
	folder, err := os.MkdirTemp("", "kdag-helmfile-")
	if err != nil {
		return nil, err
	}
	s.Defer(func() { _ = os.RemoveAll(folder) }) // there is nothing else to try
	r := &recorder{Session: s, folder: folder, flags: flags, calls: map[string]*templateCall{}, charts: map[string]*preparedChart{}, repositories: map[string]string{}}
	self, err := os.Executable()
	errs := []error{err}
	for _, name := range []string{standin.Folder, "tmp", "plugins/secrets"} {
		errs = append(errs, os.MkdirAll(r.path(name), 0o700))
	}
	errs = append(errs, os.WriteFile(r.path("plugins/secrets/plugin.yaml"), []byte("name: secrets\nversion: 4.0.0\n"), 0o600))
	for _, name := range []string{"helm", "kustomize"} {
		link, path := os.Symlink, r.path(standin.Folder+"/"+name)
		if runtime.GOOS == "windows" { // where a symbolic link takes special rights
			link, path = os.Link, path+".exe"
		}
		errs, r.flags = append(errs, link(self, path)), append(r.flags, "--"+name+"-binary", path)
	}
	return r, errors.Join(errs...)
}

func (r *recorder) path(name string) string { return filepath.Join(r.folder, name) }

// run runs one command of helmfile, and answers its calls until it ends.
func (r *recorder) run(ctx context.Context, args ...string) ([]byte, error) {
	serving, stop := context.WithCancel(ctx)
	var answers sync.WaitGroup
	answers.Go(func() { r.serve(serving, &answers) })
	output, err := r.start(ctx, args...)
	stop()
	answers.Wait()
	r.isBuilt = true
	r.removeDecryptedFiles()
	if err != nil {
		return nil, cmp.Or(r.failure, err)
	}
	return output, nil
}

func (r *recorder) start(ctx context.Context, args ...string) ([]byte, error) {
	call := program.Call{Args: slices.Concat([]string{"helmfile"}, r.flags, args, []string{"--sequential-helmfiles"}), Env: []string{
		"HELMFILE_UPGRADE_NOTICE_DISABLED=true", "HELMFILE_INTERACTIVE=false", "HELM_X_HELM3=true", "HELM_PLUGINS=" + r.path("plugins"),
		"HELMFILE_CACHE_HOME=" + r.path("cache"), "TMPDIR=" + r.path("tmp"), "TMP=" + r.path("tmp"), "HELMFILE_TEMPDIR=", "CHARTIFY_TEMPDIR="}}
	output, log, err := r.Run(ctx, call)
	// Before version 1.2, helmfile always took its files in turn.
	if err != nil && bytes.Contains(log, []byte("unknown flag: --sequential-helmfiles")) {
		call.Args = call.Args[:len(call.Args)-1]
		output, log, err = r.Run(ctx, call)
	}
	if err != nil {
		return nil, program.Explain(err, log, 6)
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
				text, err := r.answer(ctx, words[0], strings.TrimSuffix(filepath.Base(words[1]), ".exe"), words[2:])
				answer := string(standin.Success) + text
				if err != nil {
					r.mu.Lock()
					r.failure, answer = cmp.Or(r.failure, err), "1"+err.Error()
					r.mu.Unlock()
				}
				_ = standin.Write(name+standin.Answer, []byte(answer)) // the stand-in ends when the folder is removed
			})
		}
	}
}

// A secretFile is an encrypted file that helmfile has asked for.
type secretFile struct {
	path  string
	plain []byte
	// answer is what helmfile got: the content, or a placeholder for it.
	answer string
}

// decrypt answers helm secrets decrypt. helmfile writes the answer beside the encrypted file, for a moment.
// So it gets only a placeholder for a release's file, unless it must read the content.
func (r *recorder) decrypt(ctx context.Context, path string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.secrets, func(s *secretFile) bool { return s.path == path }); i >= 0 {
		return r.secrets[i].answer, nil
	}
	data, err := r.Fetcher.ReadFile(path)
	var values []string
	if err == nil {
		data, values, err = r.Decrypt(ctx, path, data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	s := &secretFile{path, data, string(data)}
	if r.isBuilt && !isTemplate(path) && !secretRef.Match(data) {
		s.answer = fmt.Sprintf("kdagDecryptedFile: %d\n", len(r.secrets))
	}
	r.secrets, r.decrypted = append(r.secrets, s), append(r.decrypted, values...)
	return s.answer, nil
}

// withSecrets returns the content that a values file is a placeholder for, or else the file.
func (r *recorder) withSecrets(text []byte) []byte {
	if i := slices.IndexFunc(r.secrets, func(s *secretFile) bool { return s.answer == string(text) }); i >= 0 {
		return r.secrets[i].plain
	}
	return text
}

var temporarySecret = regexp.MustCompile(`^secret\d{5,}(\.\w+)?$`)

// removeDecryptedFiles removes those that helmfile has left, as it does when it fails or is interrupted.
func (r *recorder) removeDecryptedFiles() {
	for _, s := range r.secrets {
		entries, _ := os.ReadDir(filepath.Dir(s.path)) // helmfile could not have written there either
		for _, entry := range entries {
			if path := filepath.Join(filepath.Dir(s.path), entry.Name()); temporarySecret.MatchString(entry.Name()) && path != s.path {
				if text, err := os.ReadFile(path); err == nil && string(text) == s.answer {
					_ = os.Remove(path) // there is nothing else to try
				}
			}
		}
	}
}
