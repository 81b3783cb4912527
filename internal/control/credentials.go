package control

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/client"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// secure adds the config's TLS and API key, where Temporal's own settings have none.
func secure(options *client.Options, settings config.Temporal) error {
	connection := &options.ConnectionOptions
	if connection.TLS == nil && !connection.TLSDisabled && (settings.TLS != config.TLS{} || settings.APIKeyFile != "") {
		var err error
		if connection.TLS, err = settings.TLS.Load("temporal"); err != nil {
			return err
		}
	}
	if options.Credentials != nil || settings.APIKeyFile == "" {
		return nil
	}
	// Each call reads the file, so that a new key needs no restart.
	key := func(context.Context) (string, error) {
		key, err := settings.APIKeyFile.Read()
		if err != nil {
			return "", fmt.Errorf("read temporal.api_key_file: %w", err)
		}
		return key, nil
	}
	options.Credentials = client.NewAPIKeyDynamicCredentials(key)
	_, err := key(context.Background())
	return err
}
