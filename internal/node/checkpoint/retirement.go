package checkpoint

import "os"

// RetireFile has the agent retire, for as long as it exists.
func (d Dir) RetireFile() string { return d.path("retire") }

// Retiring reports whether the file is there.
func (d Dir) Retiring() bool {
	_, err := os.Lstat(d.RetireFile())
	return err == nil
}

// SetRetiring makes or removes the file. It is empty, so that it can be made on a full disk.
func (d Dir) SetRetiring(retiring bool) error {
	if retiring {
		return os.WriteFile(d.RetireFile(), nil, 0o644)
	}
	return os.RemoveAll(d.RetireFile())
}
