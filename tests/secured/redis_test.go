package secured

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/redisserver"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// securedRedis has two users: headroom, and the test's own.
type securedRedis struct {
	*redisserver.Server
	address string
	admin   *redis.Client
}

const adminPassword = "only-on-loopback"

// documentedRule returns the line of docs/how-to/secure.md for a Redis or a Sentinel.
func documentedRule(t *testing.T, sentinel bool) string {
	t.Helper()
	page := stack.Must(os.ReadFile(filepath.Join(stack.Root(t), "docs", "how-to", "secure.md")))(t)
	for _, rule := range regexp.MustCompile(`user headroom on .*`).FindAllString(string(page), -1) {
		if strings.Contains(rule, "+sentinel") == sentinel {
			return rule
		}
	}
	t.Fatal("docs/how-to/secure.md has no such ACL rule")
	return ""
}

func startRedis(t *testing.T, c credentials, sentinel bool, lines ...string) securedRedis {
	t.Helper()
	prereq.Programs(t, "redis-server")
	lines = append(lines, "user default off", "user admin on >"+adminPassword+" ~* &* +@all",
		strings.Replace(documentedRule(t, sentinel), "PASSWORD", c.password.value, 1))
	server, address, err := redisserver.StartSecured(t.Context(), redisserver.Secured{Dir: t.TempDir(), TLS: c.server(t, "redis-"+rand.Text()), Sentinel: sentinel, Config: lines})
	stack.Check(t, err)
	t.Cleanup(server.Kill)
	trust := stack.Must(parse(t, "redis: {%s}", c.tls()).Redis.TLS.Load("redis"))(t)
	admin := redis.NewClient(&redis.Options{Addr: address, Username: "admin", Password: adminPassword, TLSConfig: trust})
	t.Cleanup(func() { _ = admin.Close() })
	return securedRedis{server, address, admin}
}

func (r securedRedis) section(c credentials) string {
	return fmt.Sprintf("redis: {url: 'rediss://headroom@%s/1', password_file: %q, %s}", r.address, c.password.file, c.tls())
}

func (r securedRedis) expectNothingRefused(t *testing.T) {
	t.Helper()
	for _, refusal := range stack.Must(r.admin.ACLLog(t.Context(), 100).Result())(t) {
		if refusal.Username == "headroom" {
			t.Errorf("the ACL has refused the %s %s", refusal.Reason, refusal.Object)
		}
	}
}

func openCache(t *testing.T, cfg config.Config) *cache.Cache {
	t.Helper()
	c := stack.Must(cache.Open(cfg.Redis))(t)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// publish writes a node's view, and reads it back.
func publish(t *testing.T, c *cache.Cache) error {
	view := cache.View{Class: rand.Text()}
	if _, err := c.Publish(t.Context(), stack.Node, []cache.Sample{{Time: time.Now()}}, &view); err != nil {
		return err
	}
	views, err := c.Views(t.Context(), []wire.Node{stack.Node})
	if err == nil && views[stack.Node].Class != view.Class {
		err = errors.New("the view is not the one that was written")
	}
	return err
}

func TestTheDocumentedACLRuleIsEnoughAndNoMore(t *testing.T) {
	creds := newCredentials(t)
	server := startRedis(t, creds, false)
	c := openCache(t, parse(t, "%s", server.section(creds)))

	eventually(t, func() error { return publish(t, c) })
	stack.Must(c.Samples(t.Context(), stack.Node))(t)
	stack.Check(t, c.SetFleetLimits(t.Context(), "default", fleetwire.Limits{}))
	stack.Check(t, c.Withdraw(t.Context(), stack.Node))
	// So many that the next one pushes another out.
	others := make([]redis.Z, cache.MaxProfiles)
	for i := range others {
		others[i].Member = i
	}
	fill := server.admin.Conn()
	stack.Check(t, fill.Select(t.Context(), 1).Err())
	stack.Check(t, fill.ZAdd(t.Context(), "headroom:v1:default:profiles:", others...).Err())
	stack.Check(t, c.AddHistories(t.Context(), "default", map[string][]forecast.UsageHistory{"job": {{}}}))
	stack.Must(c.Histories(t.Context(), "default", []string{"job"}))(t)

	server.expectNothingRefused(t)
	called := stack.Must(server.admin.Info(t.Context(), "commandstats").Result())(t)
	for _, word := range strings.Fields(documentedRule(t, false)) {
		if command, allowed := strings.CutPrefix(word, "+"); allowed && !strings.Contains(called, "cmdstat_"+command+":") {
			t.Errorf("the rule allows %s, which is never called", command)
		}
	}
	stack.Check(t, server.admin.ACLSetUser(t.Context(), "headroom", "-xadd").Err())
	wantError(t, publish(t, c), "the ACL rule of docs/how-to/secure.md")
}

func TestRedisRefusalsGiveARemedyAndNoSecret(t *testing.T) {
	creds, wrong := newCredentials(t), rand.Text()
	server := startRedis(t, creds, false)
	inURL := func(password, keys string) *cache.Cache {
		return openCache(t, parse(t, "redis: {url: 'rediss://headroom:%s@%s', %s}", password, server.address, keys))
	}
	stack.Check(t, publish(t, inURL(creds.password.value, creds.tls())))
	wantError(t, publish(t, inURL(wrong, creds.tls())), "its password", wrong)
	wantError(t, publish(t, inURL(creds.password.value, "")), "set redis.ca_file", creds.password.value)
	_, err := cache.Open(parse(t, "redis: {url: 'redis://:%s@%s', %s}", wrong, server.address, creds.tls()).Redis)
	wantError(t, err, "start it with rediss://", wrong)

	c := openCache(t, parse(t, "%s", server.section(creds)))
	creds.password.write(t, wrong)
	wantError(t, publish(t, c), "its password", wrong)
	creds.password.write(t, creds.password.value)
	eventually(t, func() error { return publish(t, c) })
}

func TestSentinelFailsOver(t *testing.T) {
	creds := newCredentials(t)
	replication := []string{"masteruser admin", "masterauth " + adminPassword}
	master := startRedis(t, creds, false, replication...)
	hostAndPort := strings.Replace(master.address, ":", " ", 1)
	replica := startRedis(t, creds, false, append(replication, "replicaof "+hostAndPort)...)
	eventually(t, func() error {
		if info := replica.admin.Info(t.Context(), "replication").Val(); !strings.Contains(info, "master_link_status:up") {
			return errors.New(info)
		}
		return nil
	})
	var sentinels []securedRedis
	for range 3 {
		sentinels = append(sentinels, startRedis(t, creds, true,
			"sentinel monitor cache "+hostAndPort+" 2", "sentinel down-after-milliseconds cache 2000", "sentinel failover-timeout cache 5000",
			"sentinel auth-user cache admin", "sentinel auth-pass cache "+adminPassword,
			"sentinel sentinel-user admin", "sentinel sentinel-pass "+adminPassword))
	}
	for _, sentinel := range sentinels {
		eventually(t, func() error {
			known, err := sentinel.admin.Do(t.Context(), "sentinel", "master", "cache").Result()
			if text := fmt.Sprint(known); !strings.Contains(text, "num-other-sentinels:2") || !strings.Contains(text, "num-slaves:1") {
				return errors.Join(errors.New(text), err)
			}
			return nil
		})
	}
	c := openCache(t, parse(t, `redis: {url: "rediss://headroom@/1", password_file: %[1]q, %[2]s,
  sentinel: {master: cache, addresses: [%[3]q, %[4]q, %[5]q], user: headroom, password_file: %[1]q}}`,
		creds.password.file, creds.tls(), sentinels[0].address, sentinels[1].address, sentinels[2].address))
	eventually(t, func() error { return publish(t, c) })

	master.Kill()
	sentinels[0].Kill()
	wantError(t, publish(t, c), "Redis cache of the Sentinels at", creds.password.value)
	eventually(t, func() error { return publish(t, c) })
	for _, server := range []securedRedis{replica, sentinels[1], sentinels[2]} {
		server.expectNothingRefused(t)
	}
}
