package jobname_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/spark/jobname"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestEveryDayAndHourOfAJobHasOneIdentity(t *testing.T) {
	layouts := []string{
		"2006-01-02", "2006_01_02", "2006/01/02", "2006.1.2", "20060102", "060102", "2006-01", "200601", "2006010215",
		"01-02-2006", "02.01.2006", "1/2/2006", "2-Jan-2006", "02Jan2006", "January 2, 2006", "Jan 2006", "2006-Jan-02",
		time.RFC3339, time.RFC3339Nano, time.DateTime, time.UnixDate, "2006-01-02T15:04:05.000000-07:00", "20060102T150405Z",
		"20060102_150405", "20060102-1504", "20060102150405", "2006-01-02-15", "2006/01/02/15", "2006-01-02_15-04-05", "15:04:05",
		"year=2006/month=01/day=02/hour=15", "2006-01-02_2006-01-02", "20060102_20060102",
		"01/02/06", "02/01/06 15:04", "02Jan06", "2-Jan-06", "Mon Jan _2 03:04:05 PM MST 2006", "Mon 02 Jan 2006 03:04:05 PM MST", "2006-01-02T15Z",
	}
	for _, layout := range layouts {
		for at := time.Date(2025, 12, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2027; at = at.Add(101*time.Hour + 7*time.Minute + 1234567*time.Microsecond) {
			name := "Orders_" + at.Format(layout) + "_v2"
			if got := jobname.Of(name); got != "orders-v2" {
				t.Errorf("%s is %s", name, got)
				break
			}
		}
	}
}

func TestIdentities(t *testing.T) {
	for name, want := range map[string]string{
		"load 3f2b8c1e-9a4d-4e7b-8c55-0d1e2f3a4b5c":             "load",
		"load-3F2B8C1E9A4D4E7B8C550D1E2F3A4B5C":                 "load",
		"load_scheduled__2026-01-02T03:00:00+00:00":             "load",
		"load_manual__2026-01-02T03:04:05.678901+00:00":         "load",
		"etl_manual__2026-03-01T02:00:00.123456+00:00_Xk3pQz9A": "etl",
		"etl_manual__2026-03-01T02:00:00+00:00_XkapQzbA_v2":     "etl-v2",
		"etl_manual__2026-03-01T02:00:00+00:00_invoices":        "etl-invoices",
		"etl_20260301_14d":                          "etl-14d",
		"etl_20260301_21d":                          "etl-21d",
		"etl-2026-03-01-10min":                      "etl-10min",
		"etl-2026-03-01-15min":                      "etl-15min",
		"etl 03/01/26":                              "etl",
		"etl_01Mar26":                               "etl",
		"etl 1.2.26":                                "etl-1-2-26",
		"Sun Mar  1 02:00:00 AM UTC 2026 etl":       "etl",
		"load@9fceb02":                              "load",
		"load-a20260102b":                           "load",
		"load 1767225600":                           "load",
		"load1767225600123":                         "load",
		"load20260102":                              "load",
		"load_run_17":                               "load",
		"load (run_id=17, attempt 2)":               "load",
		"load 2026-01-01 2026-01-02 2026-01-03":     "load",
		"load application_1767225600000_0042":       "load",
		"load 0000012-260102030405678-oozie-oozi-W": "load",
		"load 2026-W07":                             "load",
		"load-shard-3-20260102":                     "load-shard-3",
		"s3 to h2o, top 100":                        "s3-to-h2o-top-100",
		"day-7 retention":                           "day-7-retention",
		"defaced runner":                            "defaced-runner",
		"com.example.Daily":                         "com-example-daily",
		"'; DROP TABLE runs --":                     "drop-table-runs",
		"2026-01-02":                                jobname.Unnamed,
		"":                                          jobname.Unnamed,
	} {
		if got := jobname.Of(name); got != want {
			t.Errorf("%q is %s, want %s", name, got, want)
		}
	}
}

func TestANameThatSaysNothingGivesWayToTheNext(t *testing.T) {
	if got := jobname.Of("20260102", "", "arrow-spark", "daily.py"); got != "daily-py" {
		t.Error(got)
	}
}

func TestAFileWithAGenericNameGoesByItsDirectory(t *testing.T) {
	for location, want := range map[string]string{
		"/jobs/orders/main.py":                 "orders-main-py",
		"/jobs/users/main.py":                  "users-main-py",
		"/jobs/users/src/__main__.py":          "users-main-py",
		"s3a://jobs/orders/2026-03-01/App.jar": "orders-app-jar",
		"/jobs/orders/daily.py":                "daily-py",
		"../main.py":                           "main-py",
		"local:///main.py":                     "main-py",
		"https://me:secret@example.com/run.py": "run-py",
	} {
		if got := jobname.Of(jobname.File(location)); got != want {
			t.Errorf("%s is %s, want %s", location, got, want)
		}
	}
}

func TestNamesThatDoNotFitStayApart(t *testing.T) {
	long := strings.Repeat("x", 300)
	for _, pair := range [][2]string{{"订单 ", "用户 "}, {long + " orders ", long + " users "}} {
		first, second := jobname.Of(pair[0]+"2026-01-02"), jobname.Of(pair[1]+"2026-01-02")
		if first == second || first != jobname.Of(pair[0]+"2026-01-03") {
			t.Errorf("%q are %s and %s", pair, first, second)
		}
	}
}

func TestALiteralNameKeepsItsDate(t *testing.T) {
	for name, want := range map[string]string{"Census_2020-04-01": "Census_2020-04-01", "census of 2020": "census-of-2020"} {
		if got := jobname.Literal(name); got != want {
			t.Errorf("%q is %s", name, got)
		}
	}
}

func FuzzAnIdentityIsUsableInAnID(f *testing.F) {
	for _, seed := range []string{"a:b", "-", "é 2026-01-02", "\xff", "scheduled__2026", strings.Repeat("é", 400)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, identity := range []string{jobname.Of(name), jobname.Of(jobname.File(name)), jobname.Literal(name)} {
			if err := wire.CheckName(identity); err != nil || jobname.Literal(identity) != identity {
				t.Errorf("%q is %q: %v", name, identity, err)
			}
		}
	})
}
