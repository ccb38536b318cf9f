package check

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// value checks a value against the Go type that the server decodes it into.
// Decoding it here too would stop at the first fault, and quote values.
func (w *walker) value(value any, goType reflect.Type) {
	if value == nil {
		return // a null is dropped before it is sent
	}
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch goType.Kind() {
	case reflect.Struct:
		w.structure(value, goType)
	case reflect.Map:
		for key, item := range expect[map[string]any](w, value, "a map") {
			w.at(key, func() { w.value(item, goType.Elem()) })
		}
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			if _, err := base64.StdEncoding.DecodeString(expect[string](w, value, "a string")); err != nil {
				w.report("is not valid base64")
			}
			return
		}
		for i, item := range expect[[]any](w, value, "a list") {
			w.at(strconv.Itoa(i), func() { w.value(item, goType.Elem()) })
		}
	case reflect.String:
		expect[string](w, value, "a string")
	case reflect.Bool:
		expect[bool](w, value, "true or false")
	case reflect.Int32, reflect.Int64:
		if goType.OverflowInt(expect[int64](w, value, "a whole number")) {
			w.report("is too large")
		}
	case reflect.Float64:
		if _, whole := value.(int64); !whole {
			expect[float64](w, value, "a number")
		}
	}
}

func (w *walker) structure(value any, goType reflect.Type) {
	text, isText := value.(string)
	_, isWhole := value.(int64)
	_, isFraction := value.(float64)
	switch goType {
	case reflect.TypeFor[resource.Quantity]():
		if _, err := resource.ParseQuantity(strings.TrimSpace(text)); err != nil && !isWhole && !isFraction {
			w.report("must be a quantity, such as 500m or 2Gi")
		}
		return
	case reflect.TypeFor[intstr.IntOrString]():
		if !isText && !isWhole {
			w.report("must be a whole number or a string, not " + describe(value))
		}
		return
	}
	known := fieldsOf(goType)
	if known == nil {
		return
	}
	for name, field := range expect[map[string]any](w, value, "a map") {
		if fieldType, ok := known[name]; ok {
			w.at(name, func() { w.value(field, fieldType) })
		} else if field != nil {
			w.unknown(name, slices.Collect(maps.Keys(known)))
		}
	}
}

// expect gives value as a T, or reports it and gives the zero T.
func expect[T any](w *walker, value any, wanted string) T {
	typed, ok := value.(T)
	if !ok {
		message := "must be " + wanted + ", not " + describe(value)
		if _, wantsText := any(typed).(string); wantsText && isScalar(value) {
			message += "; quote it"
		}
		w.report(message)
	}
	return typed
}

func isScalar(value any) bool {
	kind := reflect.TypeOf(value).Kind()
	return kind != reflect.Map && kind != reflect.Slice
}

func describe(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case int64:
		return "a number"
	case float64:
		return "a decimal"
	case []any:
		return "a list"
	}
	return "a map"
}

var fieldCache sync.Map // of fieldsOf

// fieldsOf gives a struct's fields by their JSON names, or nil if it decodes itself.
func fieldsOf(goType reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(goType); ok {
		return cached.(map[string]reflect.Type)
	}
	var fields map[string]reflect.Type
	if !reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		fields = map[string]reflect.Type{}
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
				maps.Copy(fields, fieldsOf(field.Type))
			} else if name != "" && name != "-" {
				fields[name] = field.Type
			}
		}
	}
	fieldCache.Store(goType, fields)
	return fields
}
