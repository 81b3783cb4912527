package rpc

import (
	"cmp"
	"context"
	"crypto/tls"

	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// secure adds the config's TLS and API key, as far as Temporal's own settings leave them open.
func secure(options *client.Options, settings config.Temporal) error {
	if options.Credentials == nil && settings.APIKeyFile != "" {
		// Each call reads the file, so that a new key needs no restart.
		options.Credentials = client.NewAPIKeyDynamicCredentials(func(context.Context) (string, error) {
			key, err := settings.APIKeyFile.Read()
			if err != nil {
				// The SDK would retry a plain error, and then report only the timeout.
				return "", status.Errorf(codes.Unauthenticated, "read temporal.api_key_file: %v", err)
			}
			return key, nil
		})
	}
	connection := &options.ConnectionOptions
	if connection.TLSDisabled || settings.TLS == (config.TLS{}) && settings.APIKeyFile == "" {
		return nil
	}
	configured, err := settings.TLS.Load("temporal")
	if err != nil {
		return err
	}
	own := cmp.Or(connection.TLS, &tls.Config{})
	own.RootCAs, own.ServerName = cmp.Or(own.RootCAs, configured.RootCAs), cmp.Or(own.ServerName, configured.ServerName)
	if len(own.Certificates) == 0 {
		own.GetClientCertificate = configured.GetClientCertificate
	}
	connection.TLS = own
	return nil
}
