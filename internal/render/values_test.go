package render_test

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/bcrypt"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
)

// chain is a certificate in a Secret, and its CA in a ConfigMap. The CA's key is in no object.
const chain = `{{ $ca := genCAWithKey "ca" 3650 (genPrivateKey "ecdsa") }}
{{ $leaf := genSignedCertWithKey "web" nil (list .Values.host) (int .Values.days) $ca (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {crt: {{ b64enc $leaf.Cert }}, key: {{ b64enc $leaf.Key }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data:
  other: {{ quote .Values.other }}
  crt: |- {{- nindent 4 $ca.Cert }}
`

func withChain(t *testing.T) *world {
	return newWorld(t, "values.yaml", "{host: a, days: 365, other: a}", "templates/a.yaml", chain)
}

// wantChain checks that the CA signed the certificate, and that its key fits. It returns both.
func (w *world) wantChain() (ca, leaf string) {
	w.Helper()
	ca, leaf = w.config("ca", "crt"), w.secret("tls", "crt")
	w.must(parse(w.T, leaf).CheckSignatureFrom(parse(w.T, ca)))
	_, err := tls.X509KeyPair([]byte(leaf), []byte(w.secret("tls", "key")))
	w.must(err)
	return ca, leaf
}

func TestACertificateStaysWithItsCA(t *testing.T) {
	for name, test := range map[string]struct {
		change           func(*world)
		sameCA, sameLeaf bool
	}{
		"an upgrade":               {func(*world) {}, true, true},
		"nothing stored":           {(*world).forget, true, true},
		"an adoption":              {(*world).handToHelm, true, true},
		"the Secret deleted":       {func(w *world) { delete(w.objects, named("Secret", "tls")) }, true, true},
		"the CA deleted":           {func(w *world) { delete(w.objects, named("ConfigMap", "ca")) }, true, true},
		"a new name":               {func(w *world) { w.set = []string{"host=b"} }, true, false},
		"a new name, and no key":   {func(w *world) { w.forget(); w.set = []string{"host=b"} }, false, false},
		"the CA lost for good":     {func(w *world) { w.forget(); delete(w.objects, named("ConfigMap", "ca")) }, false, false},
		"the Secret lost for good": {func(w *world) { w.forget(); delete(w.objects, named("Secret", "tls")) }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := withChain(t)
			w.apply()
			ca, leaf := w.wantChain()
			test.change(w)
			w.apply("other=b")
			if nowCA, nowLeaf := w.wantChain(); (nowCA == ca) != test.sameCA || (nowLeaf == leaf) != test.sameLeaf {
				t.Errorf("the CA stayed: %t, and the certificate: %t", nowCA == ca, nowLeaf == leaf)
			}
			w.wantUnchanged()
		})
	}
}

func TestACertificateIsRenewedInTheLastThirdOfItsLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := withChain(t)
		w.apply("days=30")
		ca, leaf := w.wantChain()
		time.Sleep(19 * 24 * time.Hour)
		w.wantUnchanged()
		time.Sleep(2 * 24 * time.Hour)
		warnings := object.Faults(w.apply().Warnings).Error()
		if nowCA, nowLeaf := w.wantChain(); nowCA != ca || nowLeaf == leaf || !strings.Contains(warnings, "certificate for web") {
			t.Errorf("the CA stayed: %t, and the certificate: %t; the warnings are %q", nowCA == ca, nowLeaf == leaf, warnings)
		}
		w.wantUnchanged()
	})
}

func TestACertificateFromElsewhereIsKeptWhole(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	one := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	w := withChain(t)
	w.apply()
	w.edit("Secret", "tls", "crt", one+one)
	w.edit("Secret", "tls", "key", "the key")
	for _, change := range []string{"other=b", "host=b"} {
		w.apply(change)
		w.want("the certificate", w.secret("tls", "crt"), one+one)
		w.want("the key", w.secret("tls", "key"), "the key")
	}
}

func TestAHashFollowsThePasswordThatTheUserGives(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", secretOf("auth", `stringData: {hash: {{ htpasswd "admin" .Values.password | quote }}, other: {{ quote .Values.other }}}`))
	w.apply("password=first", "other=a")
	first := w.secret("auth", "hash")
	w.forget()
	w.apply("other=b")
	w.want("the hash", w.secret("auth", "hash"), first)
	w.edit("Secret", "auth", "hash", "admin:changed-in-the-application")
	w.apply("other=c")
	w.want("the hash", w.secret("auth", "hash"), "admin:changed-in-the-application")
	w.apply("password=second")
	w.must(bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(w.secret("auth", "hash"), "admin:")), []byte("second")))
}

func TestAPasswordThatTheTemplateDoesNotQuoteIsKept(t *testing.T) {
	for _, password := range []string{"a: b #c", `"quoted`, "{{ braces }}", "12345", "two\nlines"} {
		w := newWorld(t, "templates/a.yaml", secretOf("db", "stringData:\n  password: {{ randAlpha 16 }}\n  other: v{{ .Values.x }}"))
		w.apply()
		w.edit("Secret", "db", "password", password)
		w.apply("x=2")
		w.want("the password", w.secret("db", "password"), password)
		w.want("the other key", w.secret("db", "other"), "v2")
	}
}

func TestRerenderAndAGivenValueReplaceAPassword(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", secretOf("db", `stringData: {password: {{ .Values.password | default (randAlpha 16) }}}`))
	w.apply()
	first := w.secret("db", "password")
	w.commit(w.render("app").Objects)
	if w.secret("db", "password") == first {
		t.Error("--rerender has kept the password")
	}
	w.apply("password=given")
	w.want("the password", w.secret("db", "password"), "given")
}

const keptByLookup = `{{ $old := lookup "v1" "Secret" "default" "db" }}` + "\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\n" +
	`data: {password: {{ dig "data" "password" (randAlpha 16 | b64enc) $old }}, host: {{ b64enc .Values.host }}}`

func TestARollbackKeepsALookedUpValueAndRestoresTheRest(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", keptByLookup)
	w.apply("host=first")
	w.apply("host=second")
	w.edit("Secret", "db", "password", "rotated")
	w.apply("host=third")
	for index, host := range []string{"first", "second"} {
		w.rollBack(index)
		w.want("the password", w.secret("db", "password"), "rotated")
		w.want("the host", w.secret("db", "host"), host)
	}
}

func TestTheCacheServesAChartThatLooksUpItsOwnSecret(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", keptByLookup, "templates/NOTES.txt", "{{ randAlpha 8 }}")
	digest := w.apply("host=first").Releases[0].Digest
	w.wantUnchanged()
	w.want("the digest", w.render().Releases[0].Digest, digest)
	// With the cache, a stored render that no chart could give is taken as it is.
	w.installed.Release.Templates["app/templates/marker.yaml"] = configOf("marker", "{}")
	if got := len(w.render().Objects); render.CacheIsOn() != (got == 2) {
		t.Errorf("got %d objects", got)
	}
}

func TestAnObjectThatIsCreatedOnceIsNeitherPrunedNorReverted(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", configOf("web", "{other: v{{ .Values.x }}}")+
		`{{ if and (not .Values.disabled) (not (lookup "v1" "ConfigMap" "default" "once")) }}`+configOf("once", "{a: b}")+"{{ end }}")
	w.apply()
	w.wantUnchanged()
	w.edit("ConfigMap", "once", "a", "edited")
	w.apply("x=2")
	w.forget()
	w.apply("x=3")
	w.want("its value", w.config("once", "a"), "edited")
	w.apply("disabled=true")
	w.want("its value once it is switched off", w.config("once", "a"), "")
}

func TestAChartThatAsksForTheKindsOfAnAPIThatIsDownIsRefused(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", configOf("a", `{has: "{{ .Capabilities.APIVersions.Has "metrics.k8s.io/v1beta1" }}"}`))
	w.apis = []string{"metrics.k8s.io/v1beta1", "metrics.k8s.io/v1beta1/*"}
	w.apply()
	w.want("the answer", w.config("a", "has"), "true")
	w.write("templates/a.yaml", configOf("a", `{has: "{{ .Capabilities.APIVersions.Has "metrics.k8s.io/v1beta1/PodMetrics" }}"}`))
	if _, err := w.try(); err == nil || !strings.Contains(err.Error(), "--api-versions metrics.k8s.io/v1beta1/KIND") {
		t.Errorf("got %v", err)
	}
}

func TestATemplateIsHeldToLimits(t *testing.T) {
	for text, want := range map[string]string{
		`{{ range until 1000000000 }}{{ end }}`:                                  "more than 1000000 numbers",
		`{{ seq 0 2 2000000000 }}`:                                               "more than 1000000 numbers",
		`{{ repeat 4000000000 "x" }}`:                                            "more than 32 MiB",
		`{{ indent 2000000000 "x" }}`:                                            "more than 32 MiB",
		`{{ randAlpha 2000000000 }}`:                                             "random characters",
		`{{ $s := "x" }}{{ range 99 }}{{ $s = printf "%s%s" $s $s }}{{ end }}`:   "more than 32 MiB",
		`{{ $s := repeat 1000000 "x" }}{{ range 1000000 -}} {{ $s }} {{- end }}`: "MiB of memory",
		`{{ tpl "{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}" . }}`:   "ran more than",
		`{{ $m := dict }}{{ $_ := set $m "self" (list $m) }}{{ $m }}`:            "contains itself",
		`{{ $m := dict }}{{ $_ := merge $m (dict "self" $m) }}{{ deepCopy $m }}`: "contains itself",
	} {
		_, err := newWorld(t, "templates/big.yaml", "\n"+text).try()
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "templates/big.yaml:2: release app") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTheLimitsDoNotChangeWhatATemplatePrints(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", `{{/* {{ range }} */}}{{ $_ := set $ "root" $ }}{{ define "x" -}}  a {{- end }}`+
		configOf("a", "{v: '{{ `{{ range .Alerts }}` }}|{{ range list 1 2 -}}  {{ . }} {{- else }}no{{ end }}|{{ include \"x\" . }}|"+
			`{{ tpl (printf "%s" "{{ range 2 }}tpl {{ end }}") . }}|{{ . | tpl "{{ 1 }}" }}|{{ keys (dict "b" 1 "a" 2) }}'}`))
	w.apply()
	w.want("the output", w.config("a", "v"), "{{ range .Alerts }}|12|a|tpl tpl |1|[a b]")
}

func TestAPasswordIsKeptInASecretThatAKustomizationRenames(t *testing.T) {
	w := newWorld(t, "kustomization.yaml", "{namePrefix: prod-, helmCharts: [{name: app}]}",
		"charts/app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}",
		"charts/app/templates/a.yaml", secretOf("db", "stringData: {password: x{{ randAlpha 16 }}}"))
	apply := func() {
		bundle, err := render.Render(t.Context(), input.Read(t.Context(), []object.Input{{Path: w.folder}}, object.LoadOptions{}), w)
		w.must(err)
		w.commit(bundle.Objects)
	}
	apply()
	w.edit("Secret", "prod-db", "password", "xrotated")
	apply()
	w.forget()
	apply()
	w.want("the password", w.secret("prod-db", "password"), "xrotated")
}

func TestAChartThatFindsItsOwnPasswordIsUnchanged(t *testing.T) {
	w := newWorld(t, "templates/a.yaml", `{{ $found := (lookup "v1" "Secret" "default" "db").data }}
{{ $password := randAlphaNum 20 | b64enc | quote }}{{ if $found }}{{ $password = $found.password }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: {{ $password }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: pods}
data: {checksum: {{ sha256sum $password | quote }} }`)
	w.commit(w.render().Objects)
	checksum := w.config("pods", "checksum")
	for _, traced := range []bool{true, false} { // the cache does not hold a render that is not traced
		w.installed.Release.Traced = traced
		w.send(w.render().Objects)
		if w.config("pods", "checksum") != checksum {
			t.Errorf("an apply with no change has changed the checksum (traced: %t)", traced)
		}
	}
	w.edit("Secret", "db", "password", "rotated")
	w.send(w.render().Objects)
	if w.config("pods", "checksum") == checksum || w.secret("db", "password") != "rotated" {
		t.Error("a rotated password has not reached the checksum")
	}
}

func TestASecretThatMovesUnderAnotherNameKeepsItsPassword(t *testing.T) {
	secret := func(name string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {password: x{{ randAlphaNum 20 }} }}"
	}
	w := newWorld(t, "templates/a.yaml", secret("db"))
	w.commit(w.render().Objects)
	password := w.secret("db", "password")
	w.write("templates/b.yaml", secret("db-auth"))
	w.commit(w.render().Objects)
	if got := w.secret("db-auth", "password"); got != password {
		t.Errorf("the password is %q, and was %q", got, password)
	}
}

func TestARollbackRestoresTheCertificateOfItsNames(t *testing.T) {
	w := withChain(t)
	w.commit(w.render().Objects)
	_, first := w.wantChain()
	w.set = []string{"host=b"}
	w.commit(w.render().Objects)
	w.rollBack(0)
	if _, leaf := w.wantChain(); leaf != first {
		t.Errorf("the certificate is for %v", parse(t, leaf).DNSNames)
	}
}

func TestTwoValuesThatAreEqualByChanceKeepTheirOwnHashes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		age := func(name string) string {
			return `{{ $v := ago (toDate "2006-01-02" "1999-01-01") }}` + secretOf(name, `stringData: {v: {{ quote $v }}, sum: {{ sha256sum $v | quote }}}`)
		}
		w := newWorld(t, "templates/a.yaml", age("a"))
		w.apply()
		time.Sleep(time.Hour)
		w.write("templates/a.yaml", age("a")+age("b"))
		w.apply()
		time.Sleep(time.Hour)
		w.apply()
		for _, name := range []string{"a", "b"} {
			w.want("the hash in "+name, w.secret(name, "sum"), fmt.Sprintf("%x", sha256.Sum256([]byte(w.secret(name, "v")))))
		}
	})
}

// Among so many values of one letter, some are equal by chance.
func TestValuesOfOneLetterAreNotConfused(t *testing.T) {
	const count = 14
	text := ""
	for i := range count {
		text += secretOf(fmt.Sprint("s", i), `stringData: {v: {{ printf "%s%s" (randAlpha 1 | upper) (randAlphaNum 11) | shuffle | quote }}}`)
	}
	for range 8 {
		w := newWorld(t, "templates/a.yaml", text)
		values := func() (all string) {
			for i := range count {
				all += w.secret(fmt.Sprint("s", i), "v") + " "
			}
			return all
		}
		w.apply()
		first := values()
		w.forget()
		for i := range 3 {
			w.apply(fmt.Sprint("other=", i))
			w.want("the values", values(), first)
		}
	}
}
