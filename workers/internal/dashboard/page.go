package dashboard

import (
	"bytes"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/workers/internal/dashboard/snapshot"
)

// staleAfter is the age at which a page says that it is out of date, and reloads for the next snapshot.
const staleAfter = time.Minute

type templates map[string]*template.Template

func parseTemplates(links config.Dashboard) templates {
	parsed := templates{}
	for _, name := range []string{"fleet", "node", "spark", "app", "rollouts", "loading", "down", "refusal"} {
		parsed[name] = template.Must(template.New("layout.html").Funcs(formats(links)).
			ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
	return parsed
}

// frame is what surrounds every page.
type frame struct {
	Title, Tab, Cluster string
	snapshot.Status
	Restraint fleetwire.Limits
	url       *url.URL
}

type page[Body any] struct {
	frame
	Body Body
}

// Live is true if the reader has asked for the page to keep reloading.
func (f frame) Live() bool { return f.url.Query().Has("live") }

// Stale is true of a snapshot that nobody has looked at for a while.
func (f frame) Stale() bool { return !f.Taken.IsZero() && time.Since(f.Taken) > staleAfter }

// With returns a link to this page with one parameter changed, or removed if it is empty.
// To change any but these two leads back to the first page.
func (f frame) With(name, value string) string {
	query := f.url.Query()
	if name != "page" && name != "live" {
		query.Del("page")
	}
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return "?" + query.Encode()
}

// reloadIn is the seconds until the browser should ask again, or 0.
func (f frame) reloadIn() int {
	switch {
	case f.Err != nil:
		return 5
	case f.Refreshing && f.Taken.IsZero(), f.Stale():
		return 1
	case f.Live():
		return 10
	}
	return 0
}

// look returns a snapshot with its frame. If there is none yet, it has said why, and ok is false.
func look[Key comparable, Value any](d *dashboard, w http.ResponseWriter, r *http.Request, s *snapshot.Store[Key, restrained[Value]], key Key, tab, title string) (_ Value, _ frame, ok bool) {
	got, status := s.Get(key)
	if got.blank && (status.Err != nil || status.Refreshing) {
		// That there was nothing earlier does not answer whether there is something now.
		got, status.Taken = restrained[Value]{}, time.Time{}
	}
	f := frame{Title: title, Tab: tab, Cluster: d.cluster, Status: status, Restraint: got.fleetLimits, url: r.URL}
	switch {
	case !f.Taken.IsZero():
		return got.value, f, true
	case f.Err != nil:
		render(w, http.StatusServiceUnavailable, d.templates["down"], f, struct{}{})
	default:
		render(w, http.StatusAccepted, d.templates["loading"], f, struct{}{})
	}
	return got.value, f, false
}

func (d *dashboard) refuse(w http.ResponseWriter, r *http.Request, status int, title, remedy string) {
	render(w, status, d.templates["refusal"], frame{Title: title, Cluster: d.cluster, url: r.URL}, remedy)
}

func render[Body any](w http.ResponseWriter, status int, t *template.Template, f frame, body Body) {
	var html bytes.Buffer
	if err := t.Execute(&html, page[Body]{f, body}); err != nil {
		http.Error(w, "draw the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	if seconds := f.reloadIn(); seconds > 0 {
		// Without a URL, a page at a #fragment may only scroll to it again.
		w.Header().Set("Refresh", strconv.Itoa(seconds)+"; url="+f.url.RequestURI())
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // it fails only if the reader has gone
}

// redisState is how a read of Redis went.
type redisState struct{ Err error }

// Absent is true if none is configured, which is no fault.
func (r redisState) Absent() bool { return errors.Is(r.Err, cache.ErrNotConfigured) }
