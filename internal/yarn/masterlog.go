package yarn

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// masterLogTail leaves room within maxReply for the heading that the NodeManager adds.
const masterLogTail = maxReply / 2

var logPage = regexp.MustCompile(`^(https?://[^/]+)/node/containerlogs/(container_\w+)(/|$)`)

// MasterLog reads the end of a log, such as stderr, of an application's last master. It asks
// the NodeManager that the ResourceManager named, as the same user.
func (rm *ResourceManager) MasterLog(ctx context.Context, appStatus AppStatus, name string) (_ []byte, err error) {
	page := logPage.FindStringSubmatch(appStatus.MasterLogs)
	if page == nil {
		return nil, fmt.Errorf("YARN names no NodeManager that has the logs of the master of %s", appStatus.ID)
	}
	defer annotate(&err, "read the %s of %s", name, page[2])
	node, err := rm.listed(page[1])
	if err != nil {
		return nil, err
	}
	return node.daemon.do(ctx, request{
		path:  "/ws/v1/node/containerlogs/" + page[2] + "/" + url.PathEscape(name),
		query: url.Values{"size": {strconv.Itoa(-masterLogTail)}},
		text:  true,
	})
}
