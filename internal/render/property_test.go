package render_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 12, "how many random charts to take through their changes")
	firstSeed = flag.Int("first-seed", 0, "the first of those seeds")
)

// Each expression gives a text in $v. The slow ones are used less often.
var (
	quick = []string{`randAlphaNum 16`, `randAlphaNum 16`, `randAlpha 12`, `randNumeric 6`, `randAscii 20`, `randBytes 18`, `uuidv4`,
		`randInt 1000 9999 | toString`, `shuffle "abcdefghijklmnop"`, `encryptAES "key" "plain"`, `now | unixEpoch`, `now | date "2006-01-02T15:04:05.000000"`,
		`randAlpha 20 | lower`, `randAlphaNum 40 | trunc 14`, `printf "%s%s" (randAlpha 1 | upper) (randAlphaNum 11) | shuffle`,
		`randAlphaNum 12 | snakecase | kebabcase`, `genPrivateKey "ecdsa"`, `ago (toDate "2006-01-02" "2020-01-01")`,
		`(genSelfSignedCertWithKey "a" nil nil 365 (genPrivateKey "ecdsa")).Cert`, `(genCAWithKey "ca" 365 (genPrivateKey "ecdsa")).Cert`,
		`(genSignedCertWithKey "b" nil (list "b") 365 (genCAWithKey "ca" 365 (genPrivateKey "ecdsa")) (genPrivateKey "ecdsa")).Cert`}
	slow = []string{`bcrypt "password"`, `htpasswd "admin" (randAlphaNum 12)`, `(genCA "ca" 365).Cert`, `(genSelfSignedCert "a" nil nil 365).Key`,
		`(genSignedCert "b" (list "10.0.0.1") (list "b") 365 (genCA "ca" 365)).Cert`}
)

// An item is one generated value, with a Secret of its own.
type item struct {
	name, expression, form, place string
	// copied items are also hashed into a ConfigMap.
	copied bool
}

var (
	forms  = []string{"whole", "data", "part", "encoded", "hashed"}
	places = []string{"inline", "helper", "tpl", "loop", "condition", "subchart"}
)

// template gives the item's Secret. Its value is in $v, wherever the call stands.
func (i item) template() string {
	text := map[string]string{
		"helper":    `{{ $v := include "` + i.name + `" . }}`,
		"tpl":       "{{ $v := tpl `{{ " + i.expression + " }}` . }}",
		"loop":      `{{ $v := "" }}{{ range until 2 }}{{ $v = ` + i.expression + ` }}{{ end }}`,
		"condition": `{{ $v := "" }}{{ if .Values.global.host }}{{ $v = ` + i.expression + ` }}{{ end }}`,
	}[i.place]
	text = cmp.Or(text, `{{ $v := `+i.expression+` }}`) + secretOf(i.name, map[string]string{
		"whole":   `stringData: {v: {{ quote $v }}}`,
		"data":    `data: {v: {{ b64enc $v }}}`,
		"part":    `stringData: {v: {{ printf "db://user:%s@%s/db" $v .Values.global.host | quote }}}`,
		"encoded": `data: {v: {{ printf "db://user:%s@%s/db" $v .Values.global.host | b64enc | b64enc }}}`,
		"hashed":  `stringData: {v: {{ sha256sum $v | quote }}}`,
	}[i.form])
	if i.copied {
		text += configOf(i.name, `{sum: {{ sha256sum $v | quote }}}`)
	}
	return text
}

// A story is a random chart, and what its Secrets must hold.
type story struct {
	*world
	random *rand.Rand
	items  []item
	// lines are the names in a file of passwords that all share one Secret value.
	lines  []string
	host   string
	hosts  []string // by stored revision
	wanted map[string]string
	events []string
}

func pick[T any](s *story, from []T) T { return from[s.random.IntN(len(from))] }

func (s *story) addItem() {
	i := item{name: fmt.Sprint("s", len(s.items)), expression: pick(s, quick), form: pick(s, forms), place: pick(s, places)}
	if s.random.IntN(40) == 0 {
		i.expression = pick(s, slow)
	}
	// A value that passes through an untraced function is copied into its Secret, so nothing else can follow it.
	i.copied = s.random.IntN(2) == 0 && !strings.Contains(i.expression, "kebabcase")
	s.items = append(s.items, i)
}

func (s *story) writeChart() {
	files := map[string]string{"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
		"templates/restart.yaml": configOf("restart", `{at: {{ randAlpha 8 | quote }}, host: {{ .Values.global.host }}}`)}
	for _, i := range s.items {
		name := "templates/" + pick(s, []string{"a", "m", "z"}) + ".yaml"
		if i.place == "subchart" {
			name = "charts/sub/" + name
		}
		files[name] += "{{ if true }}" + i.template() + "{{ end }}"
		files["templates/_helpers.tpl"] += `{{ define "` + i.name + `" }}{{ ` + i.expression + ` }}{{ end }}`
	}
	lines := "stringData:\n  file: |\n    host={{ .Values.global.host }}"
	for _, name := range s.lines {
		lines += "\n    " + name + "={{ randAlphaNum 16 }}"
	}
	files["templates/lines.yaml"] = secretOf("lines", lines)
	var flat []string
	for name, text := range files {
		flat = append(flat, name, text)
	}
	s.write(flat...)
}

// valueOf takes an item's value out of its Secret, and checks the host around it.
func (s *story) valueOf(i item) string {
	value := s.secret(i.name, "v")
	if i.form == "encoded" {
		decoded, err := base64.StdEncoding.DecodeString(value)
		s.must(err)
		value = string(decoded)
	}
	if i.form != "part" && i.form != "encoded" {
		return value
	}
	value, hasHost := strings.CutSuffix(strings.TrimPrefix(value, "db://user:"), "@"+s.host+"/db")
	if !hasHost {
		s.Fatalf("after %v, %+v lacks the host %s: %q", s.events, i, s.host, value)
	}
	return value
}

// check wants each value as it was, and each hash to be that of its value.
func (s *story) check() {
	got := map[string]string{}
	for _, i := range s.items {
		if s.objects[named("Secret", i.name)] == nil {
			delete(s.wanted, i.name) // a rollback has pruned it
			continue
		}
		got[i.name] = s.valueOf(i)
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(got[i.name])))
		if i.form == "hashed" {
			sum = got[i.name]
		}
		if i.copied && s.config(i.name, "sum") != sum {
			s.Fatalf("after %v, the hash of %+v is not that of its value", s.events, i)
		}
	}
	for line := range strings.Lines(s.secret("lines", "file")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		got[name] = value
	}
	if got["host"] != s.host || s.config("restart", "host") != s.host {
		s.Fatalf("after %v, the host is %s and not %s", s.events, got["host"], s.host)
	}
	delete(got, "host")
	for name, want := range s.wanted {
		if value, there := got[name]; there && value != want {
			s.Fatalf("after %v, %s changed from %q to %q; the items are %+v, and the lines %q", s.events, name, want, value, s.items, s.secret("lines", "file"))
		}
	}
	s.wanted = got
}

func (s *story) deploy() {
	s.apply("global.host=" + s.host)
	s.hosts = append(s.hosts[:len(s.history)-1], s.host)
	s.check()
}

func (s *story) changeHost() { s.host = fmt.Sprintf("h%d.example.com", len(s.events)) }

// rotate changes a password by hand, to one of another length and with characters that need quotes.
func (s *story) rotate() {
	i, value := pick(s, s.items), fmt.Sprintf("by hand #%d!", len(s.events))
	old, exists := s.wanted[i.name]
	if !exists || !strings.HasPrefix(i.expression, "randAl") || i.form == "hashed" || i.form == "encoded" || i.copied && strings.Contains(i.expression, "|") {
		name := pick(s, s.lines)
		if old, exists := s.wanted[name]; exists {
			s.wanted[name] = fmt.Sprint("rotated-", len(s.events))
			s.edit("Secret", "lines", "file", strings.Replace(s.secret("lines", "file"), old, s.wanted[name], 1))
		}
		return
	}
	s.edit("Secret", i.name, "v", strings.Replace(s.secret(i.name, "v"), old, value, 1))
	s.wanted[i.name] = value
}

var happenings = map[string]func(*story){
	"values": func(s *story) {
		before := s.config("restart", "at")
		s.changeHost()
		s.deploy()
		if s.config("restart", "at") == before {
			s.Fatalf("after %v, a value that is meant to change with each upgrade has stayed", s.events)
		}
	},
	"version": func(s *story) {
		s.addItem()
		s.lines = append(s.lines, fmt.Sprint("line", len(s.lines)))
		s.random.Shuffle(len(s.lines), reflect.Swapper(s.lines))
		s.random.Shuffle(len(s.items), reflect.Swapper(s.items))
		for i := range s.items {
			s.items[i].place = pick(s, places)
		}
		s.writeChart()
		s.deploy()
	},
	"rotation": func(s *story) { s.rotate(); s.deploy() },
	"interrupt": func(s *story) {
		s.addItem()
		s.writeChart()
		s.send(s.render().Objects)
		s.check()
		s.deploy()
	},
	"rename":   func(s *story) { s.forget(); s.changeHost(); s.deploy() },
	"adoption": func(s *story) { s.handToHelm(); s.deploy() },
	"rollback": func(s *story) {
		s.rotate()
		to := s.random.IntN(len(s.history))
		s.rollBack(to)
		s.host = s.hosts[to]
		s.hosts = append(s.hosts, s.host)
		s.check()
		s.deploy()
	},
}

func TestGeneratedValuesChangeOnlyWhenAsked(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &story{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 22)), host: "first.example.com", lines: []string{"line0", "line1"}}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("after %v, the items are %+v", s.events, s.items)
				}
			})
			for range 3 {
				s.addItem()
			}
			s.writeChart()
			s.deploy()
			names := slices.Sorted(maps.Keys(happenings))
			for _, i := range s.random.Perm(len(names)) {
				s.events = append(s.events, names[i])
				happenings[names[i]](s)
				if s.random.IntN(3) == 0 {
					s.wantUnchanged()
				}
			}
		})
	}
}
