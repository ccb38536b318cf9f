package manifest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"

	yaml11 "go.yaml.in/yaml/v2"
	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/object"
)

// Write prints objects as a YAML stream that loads back to the same objects.
// It prints the values of Secrets too.
func Write(w io.Writer, objects []*Object) error {
	objects = object.WithSameIDHooks(objects)
	texts := make([][]byte, len(objects))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range objects {
		workers.Go(func() (err error) {
			if texts[i], err = marshal(o.Object); err != nil {
				return fmt.Errorf("writing %s: %w", o.ID.Short(), err)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	separator := ""
	for _, text := range texts {
		if _, err := fmt.Fprintf(out, "%s%s", separator, text); err != nil {
			return err
		}
		separator = "---\n"
	}
	return out.Flush()
}

func marshal(fields map[string]any) ([]byte, error) {
	if !hasMergeKey(fields) {
		return yaml11.Marshal(fields)
	}
	// The YAML writer leaves such a key unquoted, where it would mean a merge.
	text, err := json.MarshalIndent(fields, "", "  ")
	return append(text, '\n'), err
}

func hasMergeKey(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasMergeKey)
	case map[string]any:
		for key, field := range value {
			if key == "<<" || hasMergeKey(field) {
				return true
			}
		}
	}
	return false
}
