package render_test

import (
	"maps"
	"testing"
)

const rotatedPassword = "RotatedByHand0000042"

// withCopies has one password in the Secret db, alone and in a URL, and alone in the Secret client.
func withCopies(t *testing.T) *world {
	w := newWorld(t, "values.yaml", "{host: a}", "templates/a.yaml", "{{ $p := randAlphaNum 20 }}"+
		secretOf("db", "stringData: {password: '{{ $p }}', url: 'db://app:{{ $p }}@{{ .Values.host }}/app'}")+
		secretOf("client", "data: {password: '{{ b64enc $p }}'}"))
	w.apply()
	return w
}

// unwritten stores the revision that a command makes, and writes none of its Secrets. So does a run whose first hook fails.
func (w *world) unwritten(command func()) {
	before := maps.Clone(w.objects)
	command()
	w.objects = before
}

func (w *world) wantPasswordEverywhere(password, host string) {
	w.Helper()
	w.want("the password", w.secret("db", "password"), password)
	w.want("the URL", w.secret("db", "url"), "db://app:"+password+"@"+host+"/app")
	w.want("the client's password", w.secret("client", "password"), password)
}

func TestARotatedPasswordOutlastsARunThatDoesNotWriteItsCopies(t *testing.T) {
	upgrade, rollBack := func(w *world) { w.apply("host=b") }, func(w *world) { w.rollBack(0) }
	for name, test := range map[string]struct {
		failed []func(*world)
		next   func(*world)
		host   string
	}{
		"an upgrade":                   {[]func(*world){upgrade}, upgrade, "b"},
		"two upgrades":                 {[]func(*world){upgrade, func(w *world) { w.apply("host=c") }}, upgrade, "b"},
		"an adoption":                  {[]func(*world){(*world).handToHelm, upgrade}, upgrade, "b"},
		"a rollback":                   {[]func(*world){rollBack}, upgrade, "b"},
		"an upgrade, and its rollback": {[]func(*world){upgrade, rollBack}, upgrade, "b"},
		"an upgrade, then rolled back": {[]func(*world){upgrade}, rollBack, "a"},
		"an upgrade, then restored":    {[]func(*world){upgrade}, func(w *world) { w.rollBack(1) }, "b"},
	} {
		for _, secret := range []string{"db", "client"} {
			t.Run(name+"/"+secret, func(t *testing.T) {
				w := withCopies(t)
				w.edit("Secret", secret, "password", rotatedPassword)
				for _, command := range test.failed {
					w.unwritten(func() { command(w) })
				}
				test.next(w)
				w.wantPasswordEverywhere(rotatedPassword, test.host)
			})
		}
	}
}

func TestAURLThatIsNeverWrittenDoesNotChangeTheReleaseAgain(t *testing.T) {
	w := withCopies(t)
	url := w.secret("db", "url")
	w.edit("Secret", "db", "password", rotatedPassword)
	w.apply()
	w.edit("Secret", "db", "url", url)
	w.wantUnchanged()
}

func TestAPasswordCanBeRotatedBack(t *testing.T) {
	w := withCopies(t)
	first := w.secret("db", "password")
	for _, password := range []string{rotatedPassword, first} {
		w.edit("Secret", "db", "password", password)
		w.apply()
		w.wantPasswordEverywhere(password, "a")
	}
}
