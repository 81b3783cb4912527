package sparkargs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Environment holds the variables that Spark's JVM will see.
type Environment map[string]string

// packagedDefaults is where system packages keep Spark's properties. Their /usr/bin/spark-submit is a wrapper that knows it.
const packagedDefaults = "/etc/spark/conf/spark-defaults.conf"

// sourceScript does what load-spark-env.sh does, and prints the result.
const sourceScript = `set -a; . "$1" >/dev/null 2>&1; unset IFS; for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done`

// LoadEnvironment returns this process's variables as a given spark-submit would complete
// them. Sites set memory and HADOOP_CONF_DIR in spark-env.sh, which only a shell can read.
func LoadEnvironment(ctx context.Context, sparkSubmit string) (Environment, error) {
	env := environment(os.Environ())
	if resolved, err := filepath.EvalSymlinks(sparkSubmit); err == nil {
		sparkSubmit = resolved
	}
	env["SPARK_HOME"] = cmp.Or(env["SPARK_HOME"], filepath.Dir(filepath.Dir(sparkSubmit)))
	if isWrapper := !isFile(filepath.Join(env["SPARK_HOME"], "bin", "spark-class")); isWrapper && isFile(packagedDefaults) {
		env["SPARK_CONF_DIR"] = cmp.Or(env["SPARK_CONF_DIR"], filepath.Dir(packagedDefaults))
	}
	env["SPARK_CONF_DIR"] = cmp.Or(env["SPARK_CONF_DIR"], filepath.Join(env["SPARK_HOME"], "conf"))
	script := filepath.Join(env["SPARK_CONF_DIR"], "spark-env.sh")
	if env["SPARK_ENV_LOADED"] != "" || !isFile(script) {
		return env, nil
	}

	shell := exec.CommandContext(ctx, "bash", "-c", sourceScript, "bash", script)
	shell.Env = append(os.Environ(), "SPARK_HOME="+env["SPARK_HOME"], "SPARK_CONF_DIR="+env["SPARK_CONF_DIR"], "SPARK_ENV_LOADED=1")
	shell.WaitDelay = 200 * time.Millisecond
	printed, err := shell.Output()
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", script, cmp.Or(ctx.Err(), err))
	}
	return environment(strings.Split(string(printed), "\x00")), nil
}

func environment(settings []string) Environment {
	env := Environment{}
	for _, setting := range settings {
		if name, value, ok := strings.Cut(setting, "="); ok {
			env[name] = value
		}
	}
	return env
}
