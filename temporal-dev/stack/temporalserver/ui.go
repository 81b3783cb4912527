package temporalserver

import (
	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
)

// ServeUI serves Temporal's web UI until stop is called. The port must be free: the
// UI ends the process if it is not.
func (s *Server) ServeUI(port int) (url string, stop func()) {
	ui := uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		Host: loopback, Port: port, TemporalGRPCAddress: s.Address, DefaultNamespace: Namespace,
		EnableUI: true, HideLogs: true, DisableNewsFetch: true,
		CORS: uiconfig.CORS{CookieInsecure: true}, // there is no TLS on loopback
	}))
	go func() { _ = ui.Start() }() // it fails only on a config, and this one is a constant
	return "http://" + address(port), ui.Stop
}
