// Package contract checks, on a real cluster, the facts about stock YARN that
// Headroom relies on. docs/reference/yarn.md lists them.
//
// Each top-level test starts one cluster, and its subtests take turns on it. They
// make calls that the product must never make, to show why it must not.
//
//	HEADROOM_HADOOP_VERSION=3.3.6 go test ./tests/contract
//	go test ./tests/contract -record      # also rewrites internal/yarn/testdata
package contract
