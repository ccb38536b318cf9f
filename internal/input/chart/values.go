package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"kdag.dev/kdag/internal/input/document"
)

// Values are a user's values, in the types that Helm's templates expect: every number from a file is a float64.
type Values = map[string]any

// ParseValues reads a values file, in any encoding that a manifest may have.
func ParseValues(budget *document.Budget, file string, data []byte) (Values, error) {
	text, err := document.Text(data)
	if err != nil {
		return nil, &Error{File: file, Message: err.Error()}
	}
	if fault := checkYAML(budget, file, text); fault != nil {
		return nil, fault
	}
	if before, _, found := bytes.Cut(text, []byte("\uFFFD")); found {
		return nil, &Error{File: file, Line: 1 + bytes.Count(before, []byte("\n")), Message: "a character here is not UTF-8; save the file as UTF-8"}
	}
	values := Values{}
	for _, d := range document.Split(text) {
		more, err := loader.LoadValues(bytes.NewReader(d.Text))
		switch {
		case err != nil: // which may quote a password
			return nil, &Error{File: file, Line: d.Line, Message: "Helm cannot read these values"}
		case document.IsEncrypted(more):
			return nil, &Error{File: file, Line: d.LineOf("sops"), Message: document.EncryptedMessage}
		}
		values = Merge(values, more)
	}
	return values, nil
}

// checkYAML finds the first document that is not a map.
func checkYAML(budget *document.Budget, file string, text []byte) *Error {
	decoder := document.NewDecoder(budget)
	for _, d := range document.Split(text) {
		value, err := decoder.Decode(d)
		if err != nil {
			return &Error{File: file, Line: err.Line, Message: err.Message}
		}
		if _, isMap := value.(map[string]any); !isMap && value != nil {
			return &Error{File: file, Line: d.Line, Message: "expected a map, with lines such as key: value"}
		}
	}
	return nil
}

// Merge lays later values over earlier ones.
func Merge(earlier, later Values) Values { return loader.MergeMaps(earlier, later) }

// Settings are the arguments of Helm's --set flags.
type Settings struct{ JSON, Set, String, File, Literal []string }

// Apply changes values in Helm's order, which is that of the fields. read gives a file of --set-file.
func (s Settings) Apply(values Values, read func(path string) ([]byte, error)) (Values, error) {
	var readErr error
	for _, flag := range []struct {
		name      string
		arguments []string
		parse     func(string, map[string]any) error
	}{
		{"set-json", s.JSON, parseJSON},
		{"set", s.Set, strvals.ParseInto},
		{"set-string", s.String, strvals.ParseIntoString},
		{"set-file", s.File, func(argument string, into map[string]any) error {
			return strvals.ParseIntoFile(argument, into, func(path []rune) (any, error) {
				data, err := read(string(path))
				if err != nil {
					readErr = fmt.Errorf("%s: %w", string(path), err)
				}
				return string(data), err
			})
		}},
		{"set-literal", s.Literal, strvals.ParseLiteralInto},
	} {
		for _, argument := range flag.arguments {
			if err := flag.parse(argument, values); err != nil || readErr != nil {
				return nil, settingError(flag.name, argument, readErr)
			}
		}
	}
	return values, nil
}

// settingError names only the first key. Helm's own error may quote a part of a password.
func settingError(flag, argument string, readErr error) error {
	key, _, found := strings.Cut(argument, "=")
	switch {
	case readErr != nil:
		return fmt.Errorf("--%s %s: %w", flag, key, readErr)
	case flag == "set-json":
		return errors.New("--set-json takes KEY=JSON, or a JSON object")
	case !found:
		return fmt.Errorf("--%s %s: write KEY=VALUE", flag, key)
	}
	return fmt.Errorf(`--%s %s=…: write KEY=VALUE[,KEY=VALUE], with \, for a comma in a value, and with keys that fit the values before it`, flag, key)
}

func parseJSON(argument string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(argument), "{") {
		return strvals.ParseJSON(argument, into)
	}
	var object Values
	if err := json.Unmarshal([]byte(argument), &object); err != nil {
		return err
	}
	maps.Copy(into, Merge(into, object))
	return nil
}
