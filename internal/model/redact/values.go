package redact

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
)

// SecretValues returns the decoded values of a Secret, which may be nil, from data and stringData.
func SecretValues(secret map[string]any) map[string]string {
	values := map[string]string{}
	for key, encoded := range field.StringMap(secret, "data") {
		value, _ := base64.StdEncoding.DecodeString(encoded) // validation reports it
		values[key] = string(value)
	}
	maps.Copy(values, field.StringMap(secret, "stringData"))
	return values
}

var (
	sensitiveKey = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|private|key$|^pin$|salt|dsn`)
	ordinaryWord = regexp.MustCompile(`^[a-z]+$|^[A-Z][a-z]+$|^[0-9.]+$`)
)

// SensitiveKey reports whether the name of a value suggests a password or the like.
func SensitiveKey(key string) bool { return sensitiveKey.MatchString(key) }

// MayBeSecret lists those of a chart's values that could be secrets: all but the ordinary words and numbers under ordinary names.
// To hide a word such as "namespace" would make messages hard to read, and would give the word away.
func MayBeSecret(values map[string]any) (found []string) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, item := range value {
				if SensitiveKey(key) && strings.HasSuffix(key, "s") { // such as the users in a map of passwords
					name = key
				}
				visit(name, item)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case bool, nil:
		default:
			if text := fmt.Sprint(value); len(text) > wordLike && (SensitiveKey(key) || !ordinaryWord.MatchString(text)) {
				found = append(found, text)
			}
		}
	}
	visit("", values)
	return found
}

// UsedIn lists the values that a text contains in any of their Spellings. The list is sorted and has no duplicates.
func UsedIn(values []string, text []byte) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool {
		return !slices.ContainsFunc(Spellings(value), func(form string) bool { return form != "" && bytes.Contains(text, []byte(form)) })
	})
}

var urlInText = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://(?:([^/@\s]+)@)?[^?\s]*(?:\?(\S+))?`)

// CredentialsIn lists what may be a credential in the URLs of a text: a password, a lone user name, and the values in a query.
func CredentialsIn(text string) (found []string) {
	for _, match := range urlInText.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1][strings.Index(match[1], ":")+1:])
		for pair := range strings.SplitSeq(match[2], "&") {
			if key, value, _ := strings.Cut(pair, "="); len(value) >= distinctive && key != "ref" || SensitiveKey(key) {
				found = append(found, value)
			}
		}
	}
	return slices.DeleteFunc(found, func(value string) bool { return value == "" })
}

// PartIn returns the longest part of a value that a text has in any case, as the text spells it. It returns "" if that part is
// shorter than six characters. Charts often shorten a generated string, or change its case, before they use it.
func PartIn(text, value string) (longest string) {
	const shortest = 6
	haystack, needle := lowerASCII(text), lowerASCII(value)
	for start := range needle {
		for end := start + max(shortest, len(longest)+1); end <= len(needle); end = start + len(longest) + 1 {
			at := bytes.Index(haystack, needle[start:end])
			if at < 0 {
				break
			}
			for end < len(needle) && at+end-start < len(haystack) && haystack[at+end-start] == needle[end] {
				end++
			}
			longest = text[at : at+end-start]
		}
	}
	return longest
}

// lowerASCII keeps each byte at its offset, which strings.ToLower does not.
func lowerASCII(text string) []byte {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}
