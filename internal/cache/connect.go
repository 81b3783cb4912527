package cache

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// Open returns a cache. Without a URL, every call fails with ErrNotConfigured.
func Open(settings config.Redis) (*Cache, error) {
	if settings.URL == "" {
		if settings.Sentinel.Master != "" {
			return nil, errors.New("redis.sentinel needs redis.url for the scheme, user and database; write something like redis://headroom@/0")
		}
		return &Cache{}, nil
	}
	options, err := clientOptions(settings)
	if err != nil {
		return nil, err
	}
	// Callers report failures, once. The library would print each one to standard error.
	logging.Disable()
	if settings.Sentinel.Master == "" {
		return &Cache{redis.NewClient(options), "Redis at " + options.Addr}, nil
	}
	failover, err := failoverOptions(settings, options)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("Redis %s of the Sentinels at %s", failover.MasterName, strings.Join(failover.SentinelAddrs, ", "))
	return &Cache{redis.NewFailoverClient(failover), name}, nil
}

func clientOptions(settings config.Redis) (*redis.Options, error) {
	options, err := redis.ParseURL(settings.URL)
	if err != nil {
		// The parser's error would quote the password.
		return nil, errors.New("redis.url is not a Redis URL; write something like redis://host:6379/0")
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1
	// Both are commands that a strict ACL would refuse, and log.
	options.DisableIdentity = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	if settings.TLS != (config.TLS{}) {
		if options.TLSConfig == nil {
			return nil, errors.New("redis has TLS settings, but its URL is a plain one; start it with rediss://")
		}
		if options.TLSConfig, err = settings.TLS.Load("redis"); err != nil {
			return nil, err
		}
	}
	if settings.PasswordFile != "" {
		// Each connection reads the file, so that a new password needs no restart.
		options.CredentialsProviderContext = func(context.Context) (user, password string, err error) {
			if password, err = settings.PasswordFile.Read(); err != nil {
				err = fmt.Errorf("read redis.password_file: %w", err)
			}
			return options.Username, password, err
		}
	}
	return options, nil
}

// failoverOptions takes all from the URL but its host.
func failoverOptions(settings config.Redis, o *redis.Options) (*redis.FailoverOptions, error) {
	sentinel := settings.Sentinel
	failover := &redis.FailoverOptions{
		MasterName: sentinel.Master, SentinelAddrs: sentinel.Addresses, SentinelUsername: sentinel.User,
		Username: o.Username, Password: o.Password, CredentialsProviderContext: o.CredentialsProviderContext, DB: o.DB,
		TLSConfig: o.TLSConfig, ContextTimeoutEnabled: o.ContextTimeoutEnabled, DialerRetries: o.DialerRetries,
		DialTimeout: cmp.Or(o.DialTimeout, timeout), DisableIdentity: o.DisableIdentity,
	}
	if failover.TLSConfig != nil {
		failover.TLSConfig.ServerName = settings.TLS.ServerName // or else each server's own host
	}
	if sentinel.PasswordFile != "" {
		var err error
		if failover.SentinelPassword, err = sentinel.PasswordFile.Read(); err != nil {
			return nil, fmt.Errorf("read redis.sentinel.password_file: %w", err)
		}
	}
	return failover, nil
}

// explain adds a remedy to a refusal.
func explain(err error) error {
	switch {
	case redis.IsAuthError(err):
		return fmt.Errorf("%w; check the user in redis.url, and its password", err)
	case redis.IsPermissionError(err):
		return fmt.Errorf("%w; give the user the ACL rule of docs/how-to/secure.md", err)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; set redis.ca_file to the authority that signed it", err)
	}
	return err
}
