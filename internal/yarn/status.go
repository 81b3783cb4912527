package yarn

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// statusError is a reply other than a success.
type statusError struct {
	code int
	text string
	// reason is the daemon's own words. Some failures differ in nothing else.
	reason string
}

func (e *statusError) Error() string { return e.text }

// ErrNotAllowed means that a daemon does not offer something to this user. Asking again will not help.
var ErrNotAllowed = errors.New("not open to this user")

func (e *statusError) Is(target error) bool {
	return target == ErrNotAllowed && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden || e.code == http.StatusNotFound)
}

func newStatusError(server string, resp *http.Response, body []byte) error {
	text := fmt.Sprintf("%s answered %s", server, resp.Status)
	var reason string
	if exception, err := decode[struct{ Message string }](body, "RemoteException"); err == nil {
		reason = exception.Message
	} else if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) { // An error page says nothing more than its status.
		reason = string(body)
	}
	if reason != "" {
		text += ": " + excerpt([]byte(reason))
	}
	switch resp.StatusCode {
	case http.StatusTemporaryRedirect:
		text += "; it is a standby"
		if active, err := resp.Location(); err == nil {
			text += fmt.Sprintf(" for %s://%s, which must be among the configured ResourceManagers", active.Scheme, active.Host)
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		text += "; set yarn.user, or under Kerberos the principal, to a user that YARN allows"
	}
	return &statusError{resp.StatusCode, text, reason}
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
}

// says reports whether the daemon's reason for a failure holds phrase.
func says(err error, phrase string) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && strings.Contains(status.reason, phrase)
}

// Refusals that YARN sends with status 500 or 503, as if it had broken.
const (
	absentContainer = "absent container"
	noViewRights    = "does not have privilege"
)

// isAnswer reports whether a failure is the active ResourceManager's final answer.
// A standby would have redirected the request.
func isAnswer(err error) bool {
	return statusOf(err)/100 == 4 || says(err, absentContainer) || says(err, noViewRights)
}

// annotate puts what was tried before a function's error, if there is one. It is for defer.
func annotate(err *error, format string, args ...any) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), *err)
	}
}

// excerpt makes a server's text fit in one line of an error.
func excerpt(text []byte) string {
	const limit = 200
	line := strings.Join(strings.Fields(string(text[:min(len(text), limit)])), " ")
	if len(text) > limit {
		line += "..."
	}
	return strings.ToValidUTF8(line, "")
}
