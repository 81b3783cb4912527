package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
)

// span is a flag that takes one value, or an inclusive range written LOW-HIGH.
type span[T ~int | ~int64] struct {
	low, high T
	parse     func(string) (T, error)
}

func (s *span[T]) Set(text string) (err error) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	if s.low, err = s.parse(low); err != nil {
		return err
	}
	if s.high, err = s.parse(high); err != nil {
		return err
	}
	if s.high < s.low {
		return errors.New("the range runs backwards")
	}
	return nil
}

func (s *span[T]) String() string {
	if s.low == s.high {
		return fmt.Sprint(s.low)
	}
	return fmt.Sprintf("%v-%v", s.low, s.high)
}

func (s *span[T]) draw(random *rand.Rand) T {
	return s.low + T(random.Uint64N(uint64(s.high-s.low)+1))
}
