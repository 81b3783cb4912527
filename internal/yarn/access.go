package yarn

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// Access is one process's way to a cluster's daemons: where they are, which
// certificates to trust, and as whom to call. Its clients share their connections.
type Access struct {
	settings config.YARN
	site     Site
	http     *http.Client
	// configured is made once, to keep its logins and to remember which is active.
	configured func() (*ResourceManager, error)
}

// Open reads Hadoop's files for what the settings leave out. It calls nothing yet.
func Open(settings config.YARN) (*Access, error) {
	site, err := LoadSite(settings.ConfDir)
	if err != nil {
		return nil, err
	}
	trust, err := config.TLS{CAFile: settings.CAFile}.Load("yarn")
	if err != nil {
		return nil, err
	}
	a := &Access{settings: settings, site: site.asNodeManager(settings.User), http: newHTTPClient(trust)}
	a.configured = sync.OnceValues(func() (*ResourceManager, error) { return a.resourceManager(a.ResourceManagerURLs(), "") })
	return a, nil
}

// OpenRemote is Open for a process that needs Hadoop's files only to find the ResourceManagers.
// If the settings name those, a file that cannot be read must not stand in the way of a restore.
func OpenRemote(settings config.YARN) (*Access, error) {
	a, err := Open(settings)
	if err != nil && len(settings.ResourceManagers) > 0 {
		settings.ConfDir = ""
		return Open(settings)
	}
	return a, err
}

// Site is Hadoop's configuration as it was at Open.
func (a *Access) Site() Site { return a.site }

// ResourceManagerURLs returns the addresses in the config, or else those in Hadoop's files. There may be none.
func (a *Access) ResourceManagerURLs() []string {
	if len(a.settings.ResourceManagers) > 0 {
		return a.settings.ResourceManagers
	}
	return a.site.ResourceManagers()
}

// NodeManagerURL returns the address of this machine's NodeManager.
func (a *Access) NodeManagerURL() string {
	return cmp.Or(a.settings.NodeManager, a.site.NodeManager())
}

// ResourceManager returns a client for ResourceManagerURLs, or if there are none, for
// those that an agent has reported. Others may have written these, so they get no credentials.
func (a *Access) ResourceManager(reported ...string) (*ResourceManager, error) {
	if len(a.ResourceManagerURLs()) > 0 {
		return a.configured()
	}
	return a.resourceManager(reported, "only an agent has named it, so it gets no credentials: set HADOOP_CONF_DIR or yarn.resourcemanagers here")
}

// NodeManager returns a client for this machine's NodeManager.
func (a *Access) NodeManager() (*NodeManager, error) { return a.nodeManager(a.NodeManagerURL(), "") }

// withheldFrom says why a NodeManager gets no credentials, or "" if the config names it.
func (a *Access) withheldFrom(baseURL string) string {
	base, err := url.Parse(baseURL)
	named := func(glob string) bool {
		matches, _ := path.Match(glob, strings.ToLower(base.Hostname())) // the config has checked the glob
		return matches
	}
	if err == nil && slices.ContainsFunc(a.settings.Kerberos.NodeManagers, named) || baseURL == a.NodeManagerURL() {
		return ""
	}
	return "add its host to yarn.kerberos.nodemanagers"
}
