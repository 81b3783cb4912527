package tpch

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

//go:embed application
var applicationSources embed.FS

// Application is a Spark application that runs queries one after another.
type Application struct {
	Dir     string // absolute; gets the queries and their answers
	Queries []Query
	Storage *Storage
	// WorkingSet is what each executor comes to hold on its heap, beside what the queries need.
	WorkingSet wire.MiB
}

// Program writes the queries to Dir, and returns the Program of a spark.Submission that runs them.
func (a Application) Program(ctx context.Context, dist *spark.Distribution) ([]string, error) {
	sources, err := fs.Sub(applicationSources, "application")
	if err != nil {
		return nil, err
	}
	jar, err := dist.Compile(ctx, "tpch", sources)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(a.Dir, 0o755); err != nil {
		return nil, err
	}
	for i, query := range a.Queries {
		if err := os.WriteFile(a.file(i, "sql"), []byte(query.SQL), 0o644); err != nil {
			return nil, err
		}
	}
	program := []string{"--class", "Queries", jar, a.Dir, a.Storage.server.URL, fmt.Sprint(int64(a.WorkingSet))}
	for _, table := range tables {
		program = append(program, fmt.Sprintf("%s=%d", table, len(a.Storage.parts[table])))
	}
	return program, nil
}

// Check says which answers are missing or wrong, if any are.
func (a Application) Check() error {
	var wrong []error
	for i, query := range a.Queries {
		answer, err := os.ReadFile(a.file(i, "answer"))
		if err != nil {
			return errors.Join(append(wrong, fmt.Errorf("%s has no answer: %w", query.Name, err))...)
		}
		wrong = append(wrong, query.Check(string(answer)))
	}
	return errors.Join(wrong...)
}

func (a Application) file(query int, extension string) string {
	return filepath.Join(a.Dir, fmt.Sprintf("%d.%s", query, extension))
}
