package wire

import "time"

// Day is a date in UTC, like 2026-01-31. Days sort as text.
type Day string

// DayOf returns the day of a moment.
func DayOf(t time.Time) Day { return Day(t.UTC().Format(time.DateOnly)) }

// Month is like 2026-01.
func (d Day) Month() string { return string(d[:min(len(d), len("2006-01"))]) }

// Months lists those from one moment to another.
func Months(from, to time.Time) (months []string) {
	year, month, _ := from.UTC().Date()
	for t := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC); !t.After(to); t = t.AddDate(0, 1, 0) {
		months = append(months, DayOf(t).Month())
	}
	return months
}
