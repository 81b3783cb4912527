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
func (rm *ResourceManager) Caller(ctx context.Context) (Caller, error) {
	caller, err := onActive(ctx, rm, func(d daemon) (Caller, error) { return callerOf(ctx, d) })
	if err != nil {
		return caller, fmt.Errorf("read the caller's rights: %w", err)
	}
	return caller, nil
}

func callerOf(ctx context.Context, d daemon) (Caller, error) {
	body, err := d.do(ctx, request{path: "/ws/v1/cluster/userinfo"})
	if err != nil {
		return Caller{}, err
	}
	users, err := decode[struct{ RMLoginUser, RequestedUser string }](body, "clusterUserInfo")
	if err != nil {
		return Caller{}, err
	}
	caller := Caller{Name: users.RequestedUser, Anonymous: users.RequestedUser == "UNKNOWN_USER"}
	live, err := d.liveSettings(ctx)
	if errors.Is(err, ErrNotAllowed) {
		return caller, nil
	}
	setting := func(name string) (value string) {
		if err == nil {
			value, err = live(name)
		}
		return value
	}
	// With Kerberos on, YARN refuses the stand-in that an open web server gives every caller.
	if strings.EqualFold(setting("hadoop.security.authentication"), "kerberos") && caller.Name == cmp.Or(setting("hadoop.http.staticuser.user"), "dr.who") {
		caller.Anonymous = true
	}
	enforced := strings.EqualFold(setting("yarn.acl.enable"), "true")
	admins, _, _ := strings.Cut(setting("yarn.admin.acl"), " ") // groups follow the space
	caller.Admin = !enforced || admins == "*" || caller.Name == users.RMLoginUser || slices.Contains(strings.Split(admins, ","), caller.Name)
	return caller, err
}

// OthersApplication returns a running application with a master, of any user but one. It is "" if the first 50 have none.
func (rm *ResourceManager) OthersApplication(ctx context.Context, user string) (string, error) {
	body, err := rm.do(ctx, appsRequest(url.Values{"states": {"RUNNING"}, "limit": {"50"}}))
	if err != nil {
		return "", fmt.Errorf("list the running applications: %w", err)
	}
	reply, err := decode[struct {
		App list[struct {
			ID, User  string
			Unmanaged flag `json:"unmanagedApplication"`
		}]
	}](body, "apps")
	for _, app := range reply.App {
		if app.User != user && !app.Unmanaged {
			return app.ID, nil
		}
	}
	return "", err
}
