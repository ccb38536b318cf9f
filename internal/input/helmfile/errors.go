package helmfile

import "regexp"

var (
	// quotedValue matches the start of a value in an error of the YAML library.
	quotedValue = regexp.MustCompile("(cannot unmarshal !!\\w+) `[^`]*`")
	// quotedData matches where an error goes on to print a whole YAML text or map.
	quotedData = regexp.MustCompile(`(?is)(offending yaml:|no value exist for key "[^"]*" in)\s.*`)
	// failedExec matches the error of a template's exec call. Its groups leave out the program's arguments and its standard output.
	failedExec = regexp.MustCompile(`(?s)(error calling (?:exec|envExec):.*?)\nARGS:.*?(\nERROR:.*?)(?:\nCOMBINED OUTPUT:.*|$)`)
)

// withoutValues removes the values from helmfile's error output. They may be secrets, and kdag learns of those only if helmfile succeeds.
func withoutValues(log []byte) []byte {
	log = quotedValue.ReplaceAll(log, []byte("$1 (hidden)"))
	log = quotedData.ReplaceAll(log, []byte("$1 (hidden)"))
	return failedExec.ReplaceAll(log, []byte("$1$2"))
}
