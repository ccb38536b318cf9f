package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"kdag.dev/kdag/internal/input/document"
)

// The limits on one render of a chart, each far above what real charts need. docs/helm.md states them.
const (
	// maxSteps bounds the passes of all loops and the calls of named templates together.
	maxSteps = 5_000_000
	// maxItems bounds the list that until, untilStep or seq makes, and maxTextBytes the text that one function makes.
	maxItems     = 1_000_000
	maxTextBytes = 32 << 20
	maxMemory    = 300 << 20
	maxTime      = 2 * time.Minute
	// maxFrames allows some hundreds of nested calls of tpl.
	maxFrames = 5000
)

var (
	errEndlessTpl = errors.New("a value or a file calls tpl on itself without end")
	errTooLong    = fmt.Errorf("it would make a text of more than %d MiB", maxTextBytes>>20)
	errCycle      = errors.New("it would make a map that contains itself")
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// A limiter holds one render to the limits.
type limiter struct {
	ctx            context.Context
	steps, texts   int
	began, checked time.Time
	heapBefore     uint64
	// exceeded is the first limit that was passed. Helm's account of an error may leave it out.
	exceeded error
}

func newLimiter(ctx context.Context) *limiter {
	return &limiter{ctx: ctx, began: time.Now(), checked: time.Now(), heapBefore: heapBytes()}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (l *limiter) stop(err error) error {
	l.exceeded = cmp.Or(l.exceeded, err)
	return err
}

func (l *limiter) step() (string, error) {
	l.steps++
	if l.steps > maxSteps {
		return "", l.stop(fmt.Errorf("its loops and named templates ran more than %d times", maxSteps))
	}
	if time.Since(l.checked) < time.Millisecond {
		return "", nil
	}
	l.checked = time.Now()
	if heapBytes() > l.heapBefore+maxMemory {
		runtime.GC() // garbage does not count
		if heapBytes() > l.heapBefore+maxMemory {
			return "", l.stop(fmt.Errorf("it uses more than %d MiB of memory", maxMemory>>20))
		}
	}
	switch {
	case l.ctx.Err() != nil:
		return "", l.stop(errors.New("the run's time ended while it was rendered"))
	case time.Since(l.began) > maxTime:
		return "", l.stop(fmt.Errorf("it took more than %s to render", maxTime))
	}
	return "", nil
}

// text is given each text before tpl runs it. Helm bounds the depth of include alone, and a stack overflow would end the process.
func (l *limiter) text(text string) (string, error) {
	l.texts++
	if l.texts%16 == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return "", l.stop(errEndlessTpl)
	}
	_, err := l.step()
	return instrument(text), err
}

// functions returns those that instrument calls, and a bounded form of each that could use much memory in one call.
func (l *limiter) functions() template.FuncMap {
	functions := template.FuncMap{stepFunction: l.step, textFunction: l.text, "printf": func(format string, args ...any) (string, error) {
		text := fmt.Sprintf(format, args...)
		return text, l.checkLength(1, len(text))
	}}
	checks := map[string]func(args []reflect.Value) error{
		"until":     func(args []reflect.Value) error { return l.checkRange(0, args[0].Int(), 1) },
		"untilStep": func(args []reflect.Value) error { return l.checkRange(args[0].Int(), args[1].Int(), args[2].Int()) },
		"seq":       l.checkSeq,
		"repeat":    func(args []reflect.Value) error { return l.checkLength(args[0].Int(), args[1].Len()) },
		"indent":    l.checkIndent,
		"nindent":   l.checkIndent,
		"set":       func(args []reflect.Value) error { return l.checkCycle(args[0], args[2]) },
	}
	for _, name := range []string{"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		checks[name] = l.checkMerge
	}
	for name, check := range checks {
		original := reflect.ValueOf(sprigFunctions()[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			if err := check(args); err != nil {
				panic(err) // the template reports it as the call's error
			}
			if original.Type().IsVariadic() {
				return original.CallSlice(args)
			}
			return original.Call(args)
		}).Interface()
	}
	return functions
}

func (l *limiter) checkRange(from, to, step int64) error {
	if step != 0 && math.Abs((float64(to)-float64(from))/float64(step)) > maxItems {
		return l.stop(fmt.Errorf("it would make a list of more than %d numbers", maxItems))
	}
	return nil
}

func (l *limiter) checkSeq(args []reflect.Value) error {
	switch numbers := args[0]; numbers.Len() {
	case 1:
		return l.checkRange(0, numbers.Index(0).Int(), 1)
	case 2:
		return l.checkRange(numbers.Index(0).Int(), numbers.Index(1).Int(), 1)
	case 3:
		return l.checkRange(numbers.Index(0).Int(), numbers.Index(2).Int(), numbers.Index(1).Int())
	}
	return nil
}

func (l *limiter) checkLength(times int64, length int) error {
	if float64(times)*float64(length) > maxTextBytes {
		return l.stop(errTooLong)
	}
	return nil
}

func (l *limiter) checkIndent(args []reflect.Value) error {
	return l.checkLength(args[0].Int(), 1+strings.Count(args[1].String(), "\n"))
}

// checkCycle refuses to put a value into a map that the value holds. Printing or copying such a map would overflow the stack.
func (l *limiter) checkCycle(into, value reflect.Value) error {
	if contains(value, into.Pointer(), 0) {
		return l.stop(errCycle)
	}
	return nil
}

func (l *limiter) checkMerge(args []reflect.Value) (err error) {
	for _, from := range args[1].Seq2() {
		for _, value := range from.Seq2() {
			err = cmp.Or(err, l.checkCycle(args[0], value))
		}
	}
	return err
}

// contains reports whether a value is the map at the address target, or holds that map. It does not look into a template's top context:
// charts do store that in their own values, and never print it.
func contains(value reflect.Value, target uintptr, depth int) bool {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if value.Kind() != reflect.Map && (value.Kind() != reflect.Slice || value.Type().Elem().Kind() != reflect.Interface) {
		return false
	}
	if value.Kind() == reflect.Map && value.Type().Key() == reflect.TypeFor[string]() && value.MapIndex(reflect.ValueOf("Capabilities")).IsValid() {
		return false
	}
	if value.Kind() == reflect.Map && target != 0 && value.Pointer() == target || depth > document.MaxDepth {
		return true
	}
	for _, item := range value.Seq2() {
		if contains(item, target, depth+1) {
			return true
		}
	}
	return false
}
