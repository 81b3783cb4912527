package yarn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// YARN's JSON is converted from XML bindings, and its shape depends on the
// version and on the type. This file accepts every shape of the same content.

// decode reads an object that may or may not be wrapped as {"wrapper": {...}}.
// An empty wrapper gives the zero T.
func decode[T any](body []byte, wrapper string) (T, error) {
	var value T
	var fields map[string]json.RawMessage
	err := json.Unmarshal(body, &fields)
	if inner, wrapped := fields[wrapper]; wrapped {
		body = inner
	}
	if err == nil && !isEmpty(body) {
		err = json.Unmarshal(body, &value)
	}
	if err != nil {
		return value, fmt.Errorf("decode the reply: %w", err)
	}
	return value, nil
}

func isEmpty(data []byte) bool { return string(data) == "null" || string(data) == `""` }

// list is an array, a lone element in place of an array of one, or nothing.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	switch {
	case isEmpty(data):
		return nil
	case data[0] == '[':
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(list[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

// number is an integer, quoted or not, that knows whether the reply had it.
type number struct {
	value   int64
	present bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	if isEmpty(data) {
		return nil
	}
	value, err := strconv.ParseInt(string(bytes.Trim(data, `"`)), 10, 64)
	if err != nil {
		return fmt.Errorf("%s is not a whole number", excerpt(data))
	}
	*n = number{value, true}
	return nil
}

// sizeOf reports false when either number is absent, which must never read as zero.
func sizeOf(memory, vcores number) (wire.Size, bool) {
	return wire.Size{Memory: wire.MiB(memory.value), VCores: int(vcores.value)}, memory.present && vcores.present
}

// flag is a boolean, quoted or not.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = string(bytes.Trim(data, `"`)) == "true"
	return nil
}
