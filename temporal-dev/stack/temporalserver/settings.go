package temporalserver

import (
	"errors"
	"os"

	"go.temporal.io/server/common/dynamicconfig"

	"github.com/headroom-scheduler/headroom/deploy"
)

// Settings are the server's dynamic config.
type Settings struct{ values dynamicconfig.ConfigValueMap }

// LoadSettings returns those that Headroom ships for production, with a file's on top if one is named.
func LoadSettings(file string) (Settings, error) {
	loader := dynamicconfig.LoadYamlFile(deploy.TemporalConfig)
	if file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return Settings{}, err
		}
		loader.LoadFile(text)
	}
	// A misspelt key is only a warning to the server.
	return Settings{loader.Map}, errors.Join(append(loader.Errors, loader.Warnings...)...)
}

func settings(o Options) dynamicconfig.StaticClient {
	s := dynamicconfig.StaticClient{dynamicconfig.EnableServerVersionCheck.Key(): false}
	for key, values := range o.Settings.values {
		s[key] = values
	}
	if o.HistoryLimit > 0 {
		s[dynamicconfig.HistoryCountSuggestContinueAsNew.Key()] = o.HistoryLimit
	}
	return s
}
