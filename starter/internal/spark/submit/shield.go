package submit

// shielded runs a step that reads a job's logs, and reports whether it got through. A job
// can print anything, and a defect in the reader must neither kill it nor hide its exit status.
func shielded(step func()) (ok bool) {
	defer func() { ok = recover() == nil }()
	step()
	return true
}
