// Package sparkargs reads spark-submit's command line, and the files and variables
// behind it, by Spark's own rules. It changes a job only by rewriting the command line.
package sparkargs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoJob means that a command line submits no batch job, or is one that Spark must judge.
var ErrNoJob = errors.New("it submits no batch job")

// The options of SparkSubmitOptionParser, from Spark 3.5 to 4.3, that a batch job can have.
// The rest are --help, --version, --kill, --status and --remote.
var (
	valued = []string{
		"--archives", "--class", "--conf", "-c", "--deploy-mode", "--driver-class-path", "--driver-cores", "--driver-java-options",
		"--driver-library-path", "--driver-memory", "--exclude-packages", "--executor-cores", "--executor-memory",
		"--extra-properties-file", "--files", "--jars", "--keytab", "--master", "--name", "--num-executors", "--packages",
		"--principal", "--properties-file", "--proxy-user", "--py-files", "--queue", "--repositories", "--total-executor-cores",
	}
	switches = []string{"--load-spark-defaults", "--supervise", "--verbose", "-v"}
)

// Spark's own shells and servers go through spark-submit too. They want a terminal, and mix their options with Spark's.
var (
	shells        = []string{"spark-shell", "pyspark-shell", "pyspark-shell-main", "sparkr-shell", "sparkr-shell-main", "connect-shell", "run-example"}
	serverClasses = []string{"org.apache.spark.repl.", "org.apache.spark.sql.hive.thriftserver.", "org.apache.spark.sql.connect.service."}
)

type option struct {
	// name is the option's or, for --conf, the property's.
	name, value string
	// words are as the user wrote them.
	words []string
}

// Line is a command line of spark-submit. Its methods never change it.
type Line struct {
	options []option
	// application is the jar or the script, and then its own arguments.
	application []string
}

// Parse reads a command line. It fails only with ErrNoJob.
func Parse(args []string) (Line, error) {
	var line Line
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		o, err := parseOption(args)
		if err != nil {
			return Line{}, fmt.Errorf("%w: %w", ErrNoJob, err)
		}
		line.options, args = append(line.options, o), args[len(o.words):]
	}
	line.application = args
	class, _ := line.last("--class")
	isServer := slices.ContainsFunc(serverClasses, func(prefix string) bool { return strings.HasPrefix(class, prefix) })
	if len(args) == 0 || slices.Contains(shells, args[0]) || isServer {
		return Line{}, ErrNoJob
	}
	return line, nil
}

func parseOption(args []string) (option, error) {
	o := option{name: args[0], words: args[:1]}
	if name, value, _ := strings.Cut(args[0], "="); strings.HasPrefix(name, "--") && value != "" {
		o.name, o.value = name, value
	}
	switch {
	case slices.Contains(switches, o.name):
		return o, nil
	case !slices.Contains(valued, o.name):
		return o, fmt.Errorf("it has %s", o.name)
	case o.value == "" && len(args) < 2:
		return o, fmt.Errorf("%s lacks its value", o.name)
	case o.value == "":
		o.value, o.words = args[1], args[:2]
	}
	if o.name == "--conf" || o.name == "-c" {
		name, value, ok := strings.Cut(o.value, "=")
		if !ok {
			return o, errors.New("a --conf lacks its =")
		}
		if strings.HasPrefix(name, "spark.") { // Spark ignores any other
			o.name, o.value = name, value
		}
	}
	return o, nil
}

// Args returns the arguments for spark-submit.
func (l Line) Args() []string {
	var args []string
	for _, o := range l.options {
		args = append(args, o.words...)
	}
	return append(args, l.application...)
}

// last returns the value of whichever of some options or properties comes last.
func (l Line) last(names ...string) (string, bool) {
	for _, o := range slices.Backward(l.options) {
		if slices.Contains(names, o.name) {
			return o.value, true
		}
	}
	return "", false
}
