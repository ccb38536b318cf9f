// Package apierr sorts the errors of an API server into classes.
package apierr

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The API server has no codes for most of what follows, so its wording is read.

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func statusOf(err error) metav1.Status {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status()
	}
	return metav1.Status{}
}

// Code returns the HTTP status of an error, or 0 if the server did not answer.
func Code(err error) int32 { return statusOf(err).Code }

// Transient reports an error of the network or of load, which is retried until the deadline.
func Transient(err error) bool {
	if code := statusOf(err).Code; code != 0 {
		return code == http.StatusTooManyRequests || code == http.StatusGatewayTimeout || code == http.StatusBadGateway ||
			apierrors.IsServerTimeout(err) || code == http.StatusInternalServerError && says(err, "etcdserver:") && !says(err, "too large")
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	if untrusted || unresolved && lookup.IsNotFound || says(err, "getting credentials") {
		return false
	}
	_, transport := errors.AsType[*url.Error](err)
	return transport || ConnectionDropped(err)
}

// ConnectionDropped reports a connection that was made, and then broke.
func ConnectionDropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		says(err, "error when reading response body", "stream error", "connection reset", "GOAWAY")
}

// MaybeTransient reports an error that is retried a few times, since it can pass, as an expired credential does.
func MaybeTransient(err error) bool {
	switch statusOf(err).Code {
	case http.StatusUnauthorized, http.StatusServiceUnavailable:
		return true
	case http.StatusInternalServerError:
		return !says(err, "failed to create typed", "failed calling webhook", "conversion webhook", "denied the request")
	}
	return false
}

// TemporaryRefusal reports whether a write was refused by something that is on its way up or down.
func TemporaryRefusal(err error) bool {
	code := statusOf(err).Code
	return FailedWebhook(err) != "" || code == http.StatusServiceUnavailable || NoRoute(err) ||
		code == http.StatusInternalServerError && says(err, "conversion webhook") ||
		code == http.StatusConflict && says(err, "resourcequotas", "the object has been modified") ||
		code == http.StatusUnprocessableEntity && says(err, "failed to configure") ||
		says(err, "custom resource definition is terminating") ||
		code == http.StatusForbidden && says(err, "status unknown for quota", "failed to configure", "because it is being terminated",
			`serviceaccount "default" not found`, "not yet ready to handle request")
}

var failedCall = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// FailedWebhook names the webhook that did not answer a request, or is empty.
func FailedWebhook(err error) string {
	if err == nil {
		return ""
	}
	return WebhookIn(err.Error())
}

// WebhookIn is FailedWebhook for a message, such as a controller's.
func WebhookIn(message string) string {
	if match := failedCall.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// Denied reports whether admission, or a check against other objects, refused a
// request, so that it might pass once more of the run is in place.
func Denied(err error) bool {
	return says(err, "denied the request", "denied request") ||
		apierrors.IsForbidden(err) && !says(err, "cannot create resource", "cannot patch resource", "cannot delete resource")
}

// NoRoute reports a 404 for a whole kind, which says nothing of any one object.
func NoRoute(err error) bool {
	return apierrors.IsNotFound(err) && (apierrors.IsUnexpectedServerError(err) || says(err, "could not find the requested resource"))
}

// Absent reports a 404 for one object.
func Absent(err error) bool { return apierrors.IsNotFound(err) && !NoRoute(err) }

// UIDMismatch reports a delete whose UID precondition failed: the object that it meant is gone.
func UIDMismatch(err error) bool {
	return apierrors.IsConflict(err) && says(err, "UID in precondition", "UID in object meta", "UID in record")
}

// NamespaceMissing reports whether a write failed for want of its namespace.
func NamespaceMissing(err error) bool {
	details := statusOf(err).Details
	return apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces"
}

// UndeclaredField reports a field that the server's schema lacks, perhaps only so far.
func UndeclaredField(err error) bool { return says(err, "field not declared in schema") }

// Allocated reports a Service that asks for a port or an address which another has.
func Allocated(err error) bool { return says(err, "already allocated") }

// OverQuota reports a request for more than a ResourceQuota has left.
func OverQuota(err error) bool { return says(err, "exceeded quota") }

// RefusesContent reports a write that the server understood and will not take, so that it is worth asking why.
func RefusesContent(err error) bool {
	refusals := []int32{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	hasOtherCause := Transient(err) || TemporaryRefusal(err) || MissingRights(err) || OverQuota(err) || says(err, "typed patch object")
	return slices.Contains(refusals, Code(err)) && !hasOtherCause
}

// NamesField reports whether a refusal says which field it is about, and not only that it is in the spec.
func NamesField(err error) bool {
	details := statusOf(err).Details
	namesField := func(c metav1.StatusCause) bool { return c.Field != "" && c.Field != "spec" && c.Field != "<nil>" }
	return details != nil && slices.ContainsFunc(details.Causes, namesField)
}

// Brief gives an error's message without the values that a refusal echoes, which may be a whole pod template.
func Brief(err error) string {
	status := statusOf(err)
	if !apierrors.IsInvalid(err) || !NamesField(err) && !says(err, "is invalid: spec: ") {
		return err.Error()
	}
	var parts []string
	for _, cause := range cmp.Or(status.Details, &metav1.StatusDetails{}).Causes {
		message, _, _ := strings.Cut(cause.Message, "\n")
		if strings.HasPrefix(message, "Invalid value") {
			message = message[strings.LastIndex(message, ": ")+2:]
		}
		parts = append(parts, cause.Field+": "+message)
	}
	return strings.Join(parts, "; ")
}

// A Conflict is a field that another manager owns, with another value.
type Conflict struct{ Field, Manager string }

var conflictManager = regexp.MustCompile(`conflict with "([^"]*)"`)

// Conflicts lists the fields for which an apply was refused.
func Conflicts(err error) []Conflict {
	var conflicts []Conflict
	if details := statusOf(err).Details; details != nil {
		for _, cause := range details.Causes {
			if match := conflictManager.FindStringSubmatch(cause.Message); match != nil && cause.Type == metav1.CauseTypeFieldManagerConflict {
				conflicts = append(conflicts, Conflict{cause.Field, match[1]})
			}
		}
	}
	return conflicts
}

// MissingRights reports a request that RBAC does not allow the user.
func MissingRights(err error) bool { return says(err, "is forbidden: User") }
