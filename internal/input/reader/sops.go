package reader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/program"
)

// Run runs one of the user's programs, with the kubeconfig that the load's options allow.
func (s *Session) Run(ctx context.Context, call program.Call) (stdout, stderr []byte, err error) {
	if s.Options.NoPrograms {
		return nil, nil, errors.New("this command runs no program")
	}
	call.Kubeconfig = s.Options.Helm.Kubeconfig
	return call.Run(ctx)
}

// Decrypt returns the content of a file as it is, unless SOPS has encrypted it. Then it runs sops, and also returns the values that were encrypted.
func (s *Session) Decrypt(ctx context.Context, path string, data []byte) (plain []byte, secrets []string, err error) {
	if !bytes.Contains(data, []byte("ENC[")) || !slices.ContainsFunc(document.Split(data), s.isEncrypted) {
		return data, nil, nil
	}
	call := program.Call{Args: []string{"sops", "--decrypt", "--input-type", "yaml", "--output-type", "yaml", "/dev/stdin"}, Stdin: data}
	if fetch.IsFile(path) {
		call.Args[len(call.Args)-1] = path
	}
	// An HCL file is encrypted whole, and wrapped in JSON.
	if strings.HasSuffix(path, ".hcl") {
		call.Args = []string{"sops", "--decrypt", path}
	}
	plain, log, err := s.Run(ctx, call)
	if err != nil {
		return nil, nil, fmt.Errorf("SOPS has encrypted this file, and sops could not decrypt it: %w", program.Explain(err, log, 30))
	}
	unencrypted := s.scalars(data)
	return plain, slices.DeleteFunc(s.scalars(plain), func(value string) bool { return slices.Contains(unencrypted, value) }), nil
}

func (s *Session) isEncrypted(d *document.Document) bool {
	value, _ := document.NewDecoder(&s.Fetcher.Budget).Decode(d) // the caller reports bad YAML
	fields, _ := value.(map[string]any)
	return document.IsEncrypted(fields)
}

// scalars lists the strings and numbers in YAML, but for keys.
func (s *Session) scalars(text []byte) (found []string) {
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && node.Tag != "!!bool" && node.Tag != "!!null" && node.Value != "" {
			found = append(found, node.Value)
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode || i%2 == 1 {
				visit(child)
			}
		}
	}
	for _, d := range document.Split(text) {
		if root, fault := d.Root(); fault == nil {
			visit(root)
		}
	}
	return found
}
