package prereq

import (
	"flag"
	"testing"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Fatalf(string, ...any) { r.end("fails") }
func (r *recorder) Skipf(string, ...any)  { r.end("skips") }

// end keeps the first ending, since a real test would go no further.
func (r *recorder) end(how string) {
	if r.ending == "runs" {
		r.ending = how
	}
}

func TestHowATestEnds(t *testing.T) {
	for name, c := range map[string]struct {
		require                func(testing.TB)
		ci, timeout, run, skip string
		want                   string
	}{
		"a long package skips in the default time":  {LongRun, "", "10m", "", "", "skips"},
		"in CI a skip is a failure":                 {LongRun, "true", "10m", "", "", "fails"},
		"a long package runs with more time":        {LongRun, "", "25m", "", "", "runs"},
		"chosen tests of a long package run":        {LongRun, "", "10m", "Life", "", "runs"},
		"a misnamed privileged test fails":          {Privileged, "", "10m", "", "^TestAsRoot", "fails"},
		"a privileged test runs if none is skipped": {Privileged, "", "10m", "", "", "runs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CI", c.ci)
			for key, value := range map[string]string{"timeout": c.timeout, "run": c.run, "skip": c.skip} {
				before := testFlag(key)
				setFlag(t, key, value)
				defer setFlag(t, key, before)
			}
			r := &recorder{t, "runs"}
			if c.require(r); r.ending != c.want {
				t.Errorf("the test %s, want: it %s", r.ending, c.want)
			}
		})
	}
}

func setFlag(t *testing.T, name, value string) {
	t.Helper()
	if err := flag.Set("test."+name, value); err != nil {
		t.Fatal(err)
	}
}
