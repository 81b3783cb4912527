package wire

import "fmt"

// FieldError is what is wrong with a policy or a rollout's plan, and where.
type FieldError struct {
	// Key is the dotted path of the setting below a config file's `policy` section.
	Key string
	// Against is the key that it contradicts, if any.
	Against string
	Remedy  string
}

func (f *FieldError) Error() string { return f.Key + ": " + f.Remedy }

// BadField returns the error for one key.
func BadField(key, format string, args ...any) *FieldError {
	return &FieldError{Key: key, Remedy: fmt.Sprintf(format, args...)}
}

// Under moves an error into a section. It passes nil through.
func (f *FieldError) Under(section string) *FieldError {
	if f != nil {
		f.Key = section + "." + f.Key
		if f.Against != "" {
			f.Against = section + "." + f.Against
		}
	}
	return f
}
