package yarn

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// statusError is a reply other than 200.
type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string { return e.text }

// ErrClosed means that a daemon does not offer something to this user. Asking again will not help.
var ErrClosed = errors.New("closed to this user")

func (e *statusError) Is(target error) bool {
	return target == ErrClosed && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden || e.code == http.StatusNotFound)
}

func newStatusError(server string, resp *http.Response, body []byte) error {
	text := fmt.Sprintf("%s answered %s", server, resp.Status)
	if exception, err := decode[struct{ Message string }](body, "RemoteException"); err == nil && exception.Message != "" {
		text += ": " + excerpt([]byte(exception.Message))
	}
	switch resp.StatusCode {
	case http.StatusTemporaryRedirect:
		text += "; it is a standby"
		if active, err := resp.Location(); err == nil {
			text += fmt.Sprintf(" for %s://%s, which must be among the configured ResourceManagers", active.Scheme, active.Host)
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		if strings.HasPrefix(resp.Header.Get("WWW-Authenticate"), "Negotiate") {
			text += "; it asks for Kerberos, which Headroom does not speak"
		} else {
			text += "; set yarn.user to a user that YARN allows"
		}
	}
	return &statusError{resp.StatusCode, text}
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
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
