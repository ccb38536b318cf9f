package saved

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func encoded(t *testing.T) []byte {
	obj := fixture.Manifest("shop/configmap/a", "")
	obj.Release = &object.Release{Name: "a", Namespace: "shop", Notes: "hello"}
	plan := &Plan{Options: Options{Name: "set"}, Basis: Basis{Objects: map[object.ID]State{obj.ID: {UID: "1"}}}}
	plan.SetInput([]*object.Object{obj})
	plan.SetActions(&planner.Plan{Steps: []planner.Step{{ID: obj.ID, Object: obj, Action: planner.ActionUpdate}},
		Findings: []planner.Finding{{Message: "about nothing"}}})
	file, err := plan.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAPlanIsReadBackWhole(t *testing.T) {
	plan, err := Decode(bytes.NewReader(encoded(t)))
	if err != nil {
		t.Fatal(err)
	}
	obj, step := plan.Input()[0], plan.Actions().Steps[0]
	if obj.Release.Notes != "hello" || step.Action != planner.ActionUpdate || plan.Basis.Objects[obj.ID].UID != "1" || step.Object.Release.Notes != "" {
		t.Errorf("got %+v", plan)
	}
}

func TestABadFileNamesItsFault(t *testing.T) {
	good := encoded(t)
	edited := slices.Clone(good)
	edited[len(edited)/2]++
	var mebibyte bytes.Buffer
	packer := gzip.NewWriter(&mebibyte)
	_, _ = packer.Write(make([]byte, 1<<20))
	_ = packer.Close()
	bomb := bytes.Repeat(mebibyte.Bytes(), expandedLimit>>20+1)
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a saved plan"},
		{[]byte("kind: ConfigMap\n"), "not a saved plan"},
		{good[:12], "cut short"},
		{good[:len(good)-1], "cut short"},
		{edited, "changed"},
		{bytes.Replace(good, []byte("kdag-plan 1"), []byte("kdag-plan 2"), 1), "upgrade kdag"},
		{append(slices.Clone(good), make([]byte, fileLimit)...), "too large"},
		{append(fmt.Appendf(nil, "kdag-plan 1 %x\n", sha256.Sum256(bomb)), bomb...), "too large"},
	} {
		if _, err := Decode(bytes.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %q", c.file, err, c.want)
		}
	}
}

// The file is never to be rewritten: it stands for the plans that users have saved.
func TestAPlanOfFormat1OpensWhole(t *testing.T) {
	file, text := format1(t)
	plan, err := Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	// No run of a saved plan ever read this field.
	text = regexp.MustCompile(`"ownSecrets":\[.*?\],`).ReplaceAll(text, nil)
	again, err := json.Marshal(plan)
	if err != nil || !bytes.Equal(again, text) {
		t.Errorf("written again, it is\n%s, %v\nand it was\n%s", again, err, text)
	}
}

// format1 returns a plan's file, and the JSON in it.
func format1(t testing.TB) (file, text []byte) {
	file, err := os.ReadFile("testdata/format1.plan")
	if err != nil {
		t.Fatal(err)
	}
	_, packed, _ := bytes.Cut(file, []byte("\n"))
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		text, err = io.ReadAll(unpacker)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file, text
}

// The hash is no signature, so any JSON can reach the code behind it.
func FuzzDecode(f *testing.F) {
	_, text := format1(f)
	f.Add(text)
	f.Add([]byte(`{"objects": [{"id": "/Namespace/a", "content": {}, "release": "a/b", "sameIDHooks": [{"content": {}}]}], ` +
		`"releases": [{}], "steps": [{"release": "b", "level": -1}], "edges": [{}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, _ = packer.Write(text)
		_ = packer.Close()
		_, _ = Decode(bytes.NewReader(text))
		plan, err := Decode(bytes.NewReader(append(fmt.Appendf(nil, "kdag-plan 1 %x\n", sha256.Sum256(packed.Bytes())), packed.Bytes()...)))
		if err != nil {
			return
		}
		if len(plan.Input()) != len(plan.Objects) || len(plan.Actions().Steps) != len(plan.Steps) || plan.Elsewhere(plan.Basis) != "" {
			t.Errorf("the plan is not what it was read from: %+v", plan)
		}
		if _, err := plan.Encode(); err != nil {
			t.Errorf("a plan that was read cannot be written: %v", err)
		}
	})
}
