package yarn

import (
	"fmt"
	"slices"
)

// CheckVersion refuses a Hadoop older than 3.3.1, where a resize can crash the
// scheduler (YARN-10651). A vendor's suffix, as in 3.3.6-amzn-1, is ignored.
func CheckVersion(version string) error {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return fmt.Errorf("cannot read the Hadoop version %q; Headroom needs 3.3.1 or later", version)
	}
	if slices.Compare([]int{major, minor, patch}, []int{3, 3, 1}) < 0 {
		return fmt.Errorf("a resize is not safe on Hadoop %s; upgrade to 3.3.1 or later", version)
	}
	return nil
}
