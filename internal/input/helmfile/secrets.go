package helmfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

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
