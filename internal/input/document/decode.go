package document

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	yaml11 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/json"
)

// maxShared keeps the table of strings small where most are names, used once.
const maxShared = 20_000

// A Decoder turns documents into the values of unstructured objects. It is for
// one goroutine.
type Decoder struct {
	budget *Budget
	// Manifests repeat themselves, CRDs most of all, so equal strings share memory.
	strings map[string]any
}

// NewDecoder gives a Decoder whose aliases draw on budget.
func NewDecoder(budget *Budget) *Decoder {
	return &Decoder{budget: budget, strings: map[string]any{}}
}

// Decode gives the value of d, or nil if it has none.
func (dec *Decoder) Decode(d *Document) (any, *Error) {
	if err := dec.budget.Admit(d); err != nil {
		return nil, err
	}
	parsed, err := d.parse()
	if err != nil {
		return nil, d.explain(err)
	}
	value, err := dec.convert(parsed, 0)
	if err != nil {
		return nil, d.explain(err)
	}
	return value, nil
}

// parse uses the parsers that kubectl uses, which settle what yes and 0644 mean.
func (d *Document) parse() (value any, err error) {
	if d.isJSON {
		err = json.Unmarshal(d.Text, &value)
		return value, err
	}
	text := d.Text
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n') // as kubectl does, and a closing block string shows it
	}
	parser := yaml11.NewDecoder(bytes.NewReader(text))
	if err := parser.Decode(&value); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var more any
	switch err := parser.Decode(&more); {
	case errors.Is(err, io.EOF):
		return value, nil
	case err != nil:
		return nil, err
	}
	return nil, errLineEnds
}

// convert gives what a trip through JSON would give, at a fraction of its cost.
func (dec *Decoder) convert(value any, depth int) (_ any, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	switch value := value.(type) {
	case map[any]any:
		return convertMap(dec, value, depth)
	case map[string]any:
		return convertMap(dec, value, depth)
	case []any:
		for i, item := range value {
			if value[i], err = dec.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
		return value, nil
	case string:
		return dec.share(value), nil
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case float64:
		return convertFloat(value)
	case time.Time:
		return value.Format(time.RFC3339Nano), nil
	}
	return value, nil
}

func convertMap[K comparable](dec *Decoder, parsed map[K]any, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(parsed))
	for key, value := range parsed {
		name, err := keyText(key)
		if err != nil {
			return nil, err
		}
		if fields[dec.share(name).(string)], err = dec.convert(value, depth+1); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func keyText(key any) (string, error) {
	switch key := key.(type) {
	case string:
		return key, nil
	case int:
		return strconv.Itoa(key), nil
	case int64:
		return strconv.FormatInt(key, 10), nil
	case bool:
		return strconv.FormatBool(key), nil
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	}
	return "", errKey
}

func convertFloat(number float64) (any, error) {
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return nil, errNotFinite
	case number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
		return int64(number), nil
	}
	return number, nil
}

func (dec *Decoder) share(text string) any {
	shared, ok := dec.strings[text]
	if !ok {
		if len(dec.strings) >= maxShared {
			clear(dec.strings)
		}
		shared = strings.ToValidUTF8(text, "\uFFFD") // !!binary can hold any bytes
		dec.strings[text] = shared
	}
	return shared
}
