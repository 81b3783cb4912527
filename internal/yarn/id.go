package yarn

import (
	"fmt"
	"regexp"
	"strconv"
)

// Ids end up in the paths of files and of requests, so nothing but these forms is accepted.
var (
	containerIDForm   = regexp.MustCompile(`^container_(?:e\d+_)?(\d+_\d+)_(\d+)_\d+$`)
	applicationIDForm = regexp.MustCompile(`^application_\d+_\d+$`)
)

// containerID is what container_[e<epoch>_]<cluster>_<app>_<attempt>_<n> says of its owner.
type containerID struct {
	clusterAndApp string
	attempt       int
}

func parseContainerID(text string) (containerID, bool) {
	match := containerIDForm.FindStringSubmatch(text)
	if match == nil {
		return containerID{}, false
	}
	attempt, err := strconv.Atoi(match[2])
	if err != nil {
		return containerID{}, false
	}
	return containerID{match[1], attempt}, true
}

func (id containerID) app() string { return "application_" + id.clusterAndApp }

func (id containerID) appAttempt() string {
	return fmt.Sprintf("appattempt_%s_%06d", id.clusterAndApp, id.attempt)
}

// AttemptOf returns which attempt of its application a container was granted to, counting from 1.
func AttemptOf(containerID string) (attempt int, ok bool) {
	id, ok := parseContainerID(containerID)
	return id.attempt, ok
}

// ApplicationOf returns the application that an id names: its own, or that of one of its containers.
func ApplicationOf(text string) (string, bool) {
	if id, ok := parseContainerID(text); ok {
		return id.app(), true
	}
	return text, applicationIDForm.MatchString(text)
}
