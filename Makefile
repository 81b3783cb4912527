# `make test` is the one test command. Besides Go it needs Linux, a JDK 17, Maven, Python 3 with pip, qemu, Chromium and apt.
# It installs its other tools under bin/tools, and Hadoop, Spark and a kernel in your cache.

export CGO_ENABLED = 0
TOOLS := $(CURDIR)/bin/tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(PATH):$(TOOLS)/rpm/bin
# The linter's cache holds absolute paths. Shared between checkouts, it reports findings in another
# one's files, and cannot see their nolint comments once that one is gone.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

CONDA_PACKAGES := golangci-lint=2.12.2 temporalio-cli=1.7.0 redis-server kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd postgresql krb5
WORKFLOWCHECK := go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
HADOOP_MATRIX := 3.3.6 3.5.0
SPARK_MATRIX := 3.5.9 4.0.5 4.1.4 4.2.1 4.3.0

# These start real clusters, or a virtual machine, so few packages run at a time.
CLUSTER_TESTS := ./temporal-dev/stack/hadoop ./tests/contract ./tests/e2e ./tests/dashboard
SPARK_TESTS := ./tests/spark ./tests/submit
VM_TESTS := ./tests/vm
PRODUCTION_TESTS := ./tests/sidecar ./tests/secured ./tests/install ./tests/kube ./tests/faults
OTHER_TESTS = $(filter-out $(CLUSTER_TESTS) $(SPARK_TESTS) $(VM_TESTS) $(PRODUCTION_TESTS),$(patsubst $(shell go list -m)%,.%,$(shell go list ./...)))
# go vet is part of lint.
GO_TEST := go test -vet=off -count=1 -timeout=25m

MAVEN := mvn --batch-mode --no-transfer-progress --file spark-plugin/pom.xml

VERSION ?= $(shell deploy/packages/version.sh)
ARCHES ?= amd64 arm64
DIST := bin/dist

.PHONY: build plugin dist test test-plugin test-unit test-vm test-cluster test-e2e test-spark test-production test-rest test-matrix lint cross bench tools clean

build:
	go build -o bin/headroom .

plugin: bin/headroom-spark.jar

bin/headroom-spark.jar: spark-plugin/pom.xml $(shell find spark-plugin/src/main)
	$(MAVEN) --quiet -Dmaven.test.skip package
	mkdir -p bin && cp spark-plugin/target/headroom-spark.jar $@.new && mv $@.new $@

# Archives, .deb and .rpm packages, and their checksums.
dist: plugin $(TOOLS)/bin/nfpm
	@test -n '$(VERSION)' || { echo 'this is no git checkout; name a version, as in: make dist VERSION=1.2.0'; exit 2; }
	rm -f $(DIST)/headroom* $(DIST)/SHA256SUMS
	for arch in $(ARCHES); do \
		GOOS=linux GOARCH=$$arch go build -trimpath -o bin/linux-$$arch/headroom \
			-ldflags '-s -w -X $(shell go list -m)/internal/telemetry.version=$(VERSION)' . && \
		deploy/packages/pack.sh '$(VERSION)' $$arch bin/linux-$$arch/headroom bin/headroom-spark.jar $(DIST) || exit; \
	done
	cd $(DIST) && sha256sum headroom* > SHA256SUMS

test: test-plugin test-unit test-vm test-e2e test-spark test-rest

# The formatter (`mvn fmt:format` mends), the linter, javac's warnings and the unit tests.
test-plugin:
	$(MAVEN) fmt:check test pmd:check

test-unit: tools
	$(GO_TEST) $(OTHER_TESTS)

# The kernel's side again, on cgroup v2.
test-vm:
	$(GO_TEST) $(VM_TESTS)

# Their time is mostly spent waiting, so more run at once than there are cores.
test-cluster: tools
	$(GO_TEST) -p 1 -parallel 4 $(CLUSTER_TESTS)

test-e2e: tools
	$(GO_TEST) -parallel 4 ./tests/e2e

test-spark: tools plugin
	$(GO_TEST) -p 1 -parallel 3 $(SPARK_TESTS)

test-production: tools plugin $(TOOLS)/bin/nfpm
	$(GO_TEST) -p 1 -parallel 4 $(PRODUCTION_TESTS)

# What is left of test-cluster, and test-production, side by side. They share binaries, so those are built first.
test-rest: tools plugin $(TOOLS)/bin/nfpm
	go build -o bin/ . ./temporal-dev ./tests/simulator
	$(GO_TEST) -p 2 -parallel 4 $(filter-out ./tests/e2e,$(CLUSTER_TESTS)) $(PRODUCTION_TESTS)

test-matrix: tools plugin $(TOOLS)/bin/nfpm $(if $(shell command -v micromamba),$(TOOLS)/rpm/.installed)
	$(GO_TEST) -p 1 -parallel 4 -timeout=1h -tags matrix $(PRODUCTION_TESTS)
	$(GO_TEST) -timeout=30m -tags matrix -run TestTheUnits $(VM_TESTS)
	for version in $(SPARK_MATRIX); do \
		echo "Spark $$version"; export HEADROOM_SPARK_VERSION=$$version; \
		$(GO_TEST) -parallel 3 ./tests/spark -every-job && $(GO_TEST) -p 1 -parallel 3 -tags matrix ./tests/submit ./tests/kube || exit; \
	done
	for version in $(HADOOP_MATRIX); do \
		echo "Hadoop $$version"; HEADROOM_HADOOP_VERSION=$$version $(MAKE) test-cluster || exit; \
	done

lint: tools $(TOOLS)/bin/workflowcheck
	go mod tidy -diff
	go vet -tags matrix,guest ./...
	golangci-lint run --build-tags matrix,guest
	workflowcheck -test=false ./workflows/...

cross:
	GOOS=darwin GOARCH=arm64 go build -o /dev/null .
	GOOS=linux GOARCH=arm64 go build -o /dev/null .

bench: tools
	@grep -qis '^func Benchmark$(B)(' tests/bench/*_test.go || { echo 'name a benchmark, as in: make bench B=agent'; exit 2; }
	go test -vet=off -timeout=2h -run='^$$' -bench='(?i)^Benchmark$(B)$$' -benchtime=1x ./tests/bench $(ARGS)

# Without micromamba, the tools on PATH are used, and a test that lacks one skips and names it.
tools: $(if $(shell command -v micromamba),$(TOOLS)/conda/.installed) $(if $(shell command -v apt-get),$(TOOLS)/bin/promtool)

# To install Debian's package would start a server, and conda-forge's has no promtool.
$(TOOLS)/bin/promtool:
	mkdir -p $(@D) && cd $(TOOLS) && apt-get download prometheus
	dpkg-deb --fsys-tarfile $(TOOLS)/prometheus_*.deb | tar --extract --directory $(@D) --strip-components 3 ./usr/bin/promtool
	rm $(TOOLS)/prometheus_*.deb

$(TOOLS)/conda/.installed: Makefile
	micromamba create --yes --quiet --prefix $(TOOLS)/conda --override-channels --channel conda-forge $(CONDA_PACKAGES)
	touch $@

$(TOOLS)/rpm/.installed: Makefile
	micromamba create --yes --quiet --prefix $(TOOLS)/rpm --override-channels --channel conda-forge rpm-tools
	touch $@

$(TOOLS)/bin/workflowcheck: Makefile
	GOBIN=$(TOOLS)/bin go install $(WORKFLOWCHECK)

$(TOOLS)/bin/nfpm: Makefile
	GOBIN=$(TOOLS)/bin go install $(NFPM)

clean:
	rm -rf bin spark-plugin/target
