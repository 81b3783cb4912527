package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Caller is the user for whom the ResourceManager takes this client.
type Caller struct {
	Name string
	// Anonymous callers may not resize, signal or kill.
	Anonymous bool
	// Admin is true where ACLs are off, or name the user. A group or a queue's ACL may grant the same, unseen.
	Admin bool
}

// Caller asks who this client is, and what the ACLs say of that user.
func (rm *ResourceManager) Caller(ctx context.Context) (_ Caller, err error) {
	defer annotate(&err, "read the caller's rights")
	return onActive(ctx, rm, callerOf)
}

func callerOf(ctx context.Context, d daemon) (Caller, error) {
	users, err := get[struct{ RMLoginUser, RequestedUser string }](ctx, d.do, request{path: "/ws/v1/cluster/userinfo"}, "clusterUserInfo")
	if err != nil {
		return Caller{}, err
	}
	caller := Caller{Name: users.RequestedUser, Anonymous: users.RequestedUser == "UNKNOWN_USER"}
	live := d.settings(ctx)
	if errors.Is(live.err, ErrNotAllowed) {
		return caller, nil
	}
	// With Kerberos on, YARN refuses the stand-in that an open web server gives every caller.
	if live.is("hadoop.security.authentication", "kerberos") && caller.Name == cmp.Or(live.text("hadoop.http.staticuser.user"), "dr.who") {
		caller.Anonymous = true
	}
	enforced := live.is("yarn.acl.enable", "true")
	admins, _, _ := strings.Cut(live.text("yarn.admin.acl"), " ") // groups follow the space
	caller.Admin = !enforced || admins == "*" || caller.Name == users.RMLoginUser || slices.Contains(strings.Split(admins, ","), caller.Name)
	return caller, live.err
}

// OthersApplication returns a running application with a master, of any user but one. It is "" if the first 50 have none.
func (rm *ResourceManager) OthersApplication(ctx context.Context, user string) (string, error) {
	apps, err := rm.apps(ctx, url.Values{"states": {"RUNNING"}, "limit": {"50"}})
	if err != nil {
		return "", fmt.Errorf("list the running applications: %w", err)
	}
	for _, app := range apps {
		if app.User != user && !app.Unmanaged {
			return app.ID, nil
		}
	}
	return "", nil
}
