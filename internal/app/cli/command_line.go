package cli

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// commandLine returns the command that the user typed, to suggest again, with every secret in it hidden:
// a password, the credentials in a URL, and each value that has a sensitive name or has become part of a Secret.
func (a *app) commandLine(input *object.Bundle) string {
	hider, args := redact.New(input.Objects, input.Hidden), slices.Clone(a.args)
	for i, arg := range a.args {
		flag, value := "", arg
		if name, rest, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(arg, "--") {
			flag, value = name, rest
		} else if i > 0 && !strings.Contains(a.args[i-1], "=") {
			flag = a.args[i-1]
		}
		shown := redact.New(nil, redact.CredentialsIn(value)).Hide(value)
		switch {
		case flag == "--password":
			shown = redact.Mask
		case strings.HasPrefix(flag, "--set") && flag != "--set-file", flag == "--state-values-set":
			shown = hideSettings(shown, hider)
		default:
			shown = hider.HideLong(shown)
		}
		args[i] = strings.TrimSuffix(arg, value) + shown
	}
	return a.name + " " + plain.ShellLine(args...)
}

// hideSettings hides the whole value of a --set that holds a secret, since escapes may have changed how that is spelled.
func hideSettings(settings string, hider *redact.Hider) string {
	key, value, _ := strings.Cut(settings, "=")
	unescaped := strings.ReplaceAll(value, `\`, "")
	isJSON := strings.HasPrefix(strings.TrimSpace(settings), "{")
	switch {
	case isJSON && (hider.Hide(settings) != settings || redact.SensitiveKey(settings)):
		return redact.Mask
	case hider.Hide(value) != value, hider.Hide(unescaped) != unescaped, redact.SensitiveKey(key), redact.SensitiveKey(value):
		return key + "=" + redact.Mask
	}
	return settings
}
