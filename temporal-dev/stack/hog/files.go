package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// writeFiles writes beside the container's own directory, as a shuffle does, so that
// only the end of the application frees it.
func writeFiles(localDirs string, mib, files int) error {
	if mib == 0 && files == 0 {
		return nil
	}
	appDir, _, _ := strings.Cut(localDirs, ",")
	if appDir == "" {
		return errors.New("-write and -files need LOCAL_DIRS")
	}
	dir, err := os.MkdirTemp(appDir, "hog-")
	if err != nil {
		return err
	}
	for i := range files {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o644); err != nil {
			return err
		}
	}
	if mib == 0 {
		return nil
	}
	file, err := os.Create(filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	block := make([]byte, 1<<20)
	for i := 0; i < mib && err == nil; i++ {
		_, err = file.Write(block)
	}
	return errors.Join(err, file.Close())
}
