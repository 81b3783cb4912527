package yarn

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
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
// It is asked of every container at each sample, so it reads only that part of the id.
func AttemptOf(containerID string) (attempt int, ok bool) {
	rest := containerID[:max(0, strings.LastIndexByte(containerID, '_'))]
	attempt, err := strconv.Atoi(rest[strings.LastIndexByte(rest, '_')+1:])
	if err != nil || !strings.HasPrefix(rest, "container_") {
		return 0, false
	}
	return attempt, true
}

// ApplicationOf returns the application that an id names: its own, or that of one of its containers.
func ApplicationOf(text string) (string, bool) {
	if id, ok := parseContainerID(text); ok {
		return id.app(), true
	}
	return text, applicationIDForm.MatchString(text)
}
