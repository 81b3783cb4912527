package config

import (
	"errors"
	"net/url"
	"strings"
)

const linkPlaceholder = "{id}"

// Link is a URL with {id} where an id goes. It is empty if there is nothing to link to.
type Link string

// To returns the URL of an id, or "".
func (l Link) To(id string) string {
	// The id may stand in a path or in a query, and only a query reads + as a space.
	return strings.ReplaceAll(string(l), linkPlaceholder, strings.ReplaceAll(url.QueryEscape(id), "+", "%20"))
}

func parseLink(text string) (Link, error) {
	u, err := url.Parse(text)
	web := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
	if text != "" && (!web || !strings.Contains(text, linkPlaceholder)) {
		return "", errors.New("not a link; write an http or https URL with {id} where the id goes, and without a user or password")
	}
	return Link(text), nil
}
