package generate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"golang.org/x/crypto/bcrypt"
)

// A class says when an earlier result of a function may be used again.
type class int

const (
	// random results do not depend on the arguments, so any earlier one will do.
	random class = iota + 1
	// salted results depend on the arguments and on chance, as a bcrypt hash does.
	salted
	// certificate results have two values: the certificate, and its key.
	certificate
	// derived results are determined by the arguments. These functions are wrapped only to follow a generated value through them.
	derived
)

// classes lists the functions whose calls are recorded.
var classes = func() map[string]class {
	all := map[string]class{}
	for c, names := range map[class]string{
		random:      "randAlphaNum randAlpha randAscii randNumeric randBytes randInt uuidv4 genPrivateKey now ago durationRound",
		salted:      "bcrypt htpasswd encryptAES shuffle",
		certificate: "genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey",
		derived: "b64enc b32enc sha1sum sha256sum sha512sum adler32sum derivePassword upper lower title swapcase trunc substr replace " +
			"regexReplaceAll regexReplaceAllLiteral nospace unixEpoch date dateInZone date_in_zone htmlDate htmlDateInZone dateModify date_modify",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = c
		}
	}
	return all
}()

var originals = sync.OnceValue(sprig.TxtFuncMap)

// dateArguments gives the place of the argument for which each date function uses the clock, if it is not a time or a number.
var dateArguments = map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0}

// functions returns the template functions that record their calls in the log.
func (t *callLog) functions() template.FuncMap {
	functions := template.FuncMap{"keys": sortedKeys, "values": sortedValues}
	for name := range classes {
		original := reflect.ValueOf(originals()[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			if i, isDate := dateArguments[name]; isDate && !isMoment(args[i].Interface()) {
				args[i] = t.call("now", reflect.ValueOf(time.Now), nil)[0]
			}
			if name == "durationRound" && args[0].Elem().Kind() != reflect.Struct {
				return original.Call(args) // only a time is compared with the clock
			}
			return t.call(name, original, args)
		}).Interface()
	}
	return functions
}

func isMoment(value any) bool {
	switch value.(type) {
	case time.Time, *time.Time, int64, int32, int:
		return true
	}
	return false
}

// sortedKeys and sortedValues replace functions that follow Go's random order of maps.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// timeLayout is how a template prints a time.
const timeLayout = "2006-01-02 15:04:05.999999999 -0700 MST"

// textsOf gives an argument as text: two texts for a certificate, and one for all else.
func textsOf(v reflect.Value) []string {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	if at, isTime := v.Interface().(time.Time); isTime {
		return []string{at.Format(timeLayout)}
	}
	if v.Kind() == reflect.Struct && v.NumField() == 2 && v.Type().Field(0).Name == "Cert" {
		return []string{v.Field(0).String(), v.Field(1).String()}
	}
	return []string{fmt.Sprint(v.Interface())}
}

// resultTexts is textsOf for a result. A PEM block is given without its last line end, which YAML often drops.
func resultTexts(v reflect.Value) []string {
	texts := textsOf(v)
	for i, text := range texts {
		texts[i] = trimPEM(text)
	}
	return texts
}

func trimPEM(text string) string {
	if strings.HasPrefix(text, pemStart) {
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

// valueOf is the reverse of resultTexts. It fails if a text is not of that type.
func valueOf(function string, result reflect.Type, texts []string) (_ reflect.Value, ok bool) {
	text := func(i int) string {
		if strings.HasPrefix(texts[i], pemStart) && strings.HasSuffix(texts[i], "-----") && classes[function] != derived {
			return texts[i] + "\n"
		}
		return texts[i]
	}
	switch {
	case result == reflect.TypeFor[time.Time]():
		written, _, _ := strings.Cut(texts[0], " m=")
		at, err := time.Parse(timeLayout, written)
		return reflect.ValueOf(at), err == nil
	case result.Kind() == reflect.Int:
		n, err := strconv.Atoi(texts[0])
		return reflect.ValueOf(n), err == nil
	case result.Kind() == reflect.Struct:
		pair := reflect.New(result).Elem()
		pair.Field(0).SetString(text(0))
		pair.Field(1).SetString(text(1))
		return pair, true
	}
	return reflect.ValueOf(text(0)), true
}

// verifies reports whether a salted function could have given a result for those arguments.
func verifies(function string, args []string, result string) bool {
	switch function {
	case "bcrypt":
		return bcrypt.CompareHashAndPassword([]byte(result), []byte(args[0])) == nil
	case "htpasswd":
		hash, sameUser := strings.CutPrefix(result, args[0]+":")
		return sameUser && verifies("bcrypt", args[1:], hash)
	case "encryptAES":
		return decrypt(args[0], result) == args[1]
	case "shuffle":
		return slices.Equal(slices.Sorted(slices.Values([]rune(result))), slices.Sorted(slices.Values([]rune(args[0]))))
	}
	return false
}

// decrypt returns "" for a text that was not encrypted with that password. Sprig panics on some of those.
func decrypt(password, text string) (plain string) {
	defer func() { _ = recover() }()
	plain, _ = originals()["decryptAES"].(func(string, string) (string, error))(password, text)
	return plain
}
