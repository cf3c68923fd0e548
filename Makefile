CONTROLLER_GEN := bin/controller-gen-v0.23.0
GOLANGCI_LINT  := bin/golangci-lint-v2.15.0

# This is a module of its own, which ./... does not enter. Its tests build odhsim, whose changes go test's cache cannot see.
CLIENT := sim/client

.PHONY: build test test-thorough generate verify-generated lint vet faults gate speed dist

# The version that odhsim and its results name: the checkout's tag, or else its commit, with -dirty if it has changes.
# The tags of sim/client do not match the pattern. Outside a checkout, give it as in make dist VERSION=v1.2.3.
export VERSION := $(shell git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null)
STAMP := -X main.stampedVersion=$$VERSION

build:
	go build -ldflags="$(STAMP)" -o bin/odhsim ./cmd/odhsim

test:
	go test -timeout 30m ./...
	go -C $(CLIENT) test -count=1 -timeout 30m ./...

# These run the suite, or parts of it, again: on the other releases, with each defect alone, and on targets that are broken on
# purpose.
THOROUGH := ./cmd/odhsim/blackbox ./internal/measure/faults

test-thorough:
	go test -timeout 30m -tags thorough -run 'TestEachRelease|TestEachSwitch|TestATargetThat|TestWhatTheCRDs|TestEachInvariant' $(THOROUGH)

vet:
	go vet -tags thorough ./...
	go -C $(CLIENT) vet ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run
	cd $(CLIENT) && "$(CURDIR)/$(GOLANGCI_LINT)" run

# Speed is measured beside the first release. Go's tools pass over a folder whose name starts with an underscore.
FIRST_RELEASE := 1b4590f
RELEASED      := bin/_$(FIRST_RELEASE)

# These three take the figures in docs/fuzz.md and docs/performance.md. ROWS picks some by a word of their names.
faults gate speed: build
	ODHSIM_RELEASED="$(CURDIR)/$(RELEASED)" go run ./internal/measure bin/odhsim $@ $(ROWS)

speed: $(RELEASED)/bin/odhsim

$(RELEASED)/bin/odhsim:
	mkdir -p $(RELEASED)
	git archive $(FIRST_RELEASE) | tar -x -C $(RELEASED)
	go -C $(RELEASED) build -ldflags="-X main.stampedVersion=$(FIRST_RELEASE)" -o bin/odhsim ./cmd/odhsim

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
ARCHIVES  := $(PLATFORMS:%=odhsim-%.tar.gz)

# Each archive holds the manual, with the examples that it uses.
MANUAL := LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs

# The licences of the modules that are linked in ask to go with the binary. This prints each module's path and folder.
LINKED_MODULES := go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/odhsim

dist: $(ARCHIVES:%=dist/%)
	cd dist && shasum -a 256 $(ARCHIVES) > SHA256SUMS

dist/odhsim-%.tar.gz: FOR_PLATFORM = CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*))
dist/odhsim-%.tar.gz: FORCE
	@[ -n "$$VERSION" ] || { echo 'git gives no version here: name one, as in make dist VERSION=v1.2.3'; exit 1; }
	mkdir -p dist/$*
	$(FOR_PLATFORM) go build -trimpath -ldflags="-s -w $(STAMP)" -o dist/$*/odhsim ./cmd/odhsim
	cp -R $(MANUAL) dist/$*
	$(FOR_PLATFORM) $(LINKED_MODULES) | sort -u | while read -r module folder; do \
		printf '\n==== %s ====\n\n' "$$module"; \
		find "$$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +; \
	done > dist/$*/THIRD-PARTY-NOTICES
	tar -czf $@ -C dist/$* odhsim THIRD-PARTY-NOTICES $(MANUAL)
	rm -r dist/$*

FORCE:

# The workloads' schemas go to a folder of their own, since they are completed at start.
WORKLOAD_TYPES := ./internal/api/workloads/...
API_FOLDERS    := $(sort $(dir $(wildcard internal/api/*/*)))
PLATFORM_TYPES := $(filter-out $(WORKLOAD_TYPES),$(API_FOLDERS:%=./%...))
KUEUE_TYPES    := sigs.k8s.io/kueue/apis/kueue/v1beta1 sigs.k8s.io/kueue/apis/kueue/v1beta2

# The CRDs carry no descriptions: those of embedded Kubernetes types are not ours to ship.
generate: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object crd:maxDescLen=0 $(PLATFORM_TYPES:%=paths=%) output:crd:dir=fixtures/crds
	$(CONTROLLER_GEN) crd:maxDescLen=0 paths=$(WORKLOAD_TYPES) output:crd:dir=fixtures/workloads
	$(CONTROLLER_GEN) crd:maxDescLen=0 $(KUEUE_TYPES:%=paths=%) output:crd:stdout | go run ./internal/kueue/crdgen fixtures/kueue
	$(MAKE) build
	bin/odhsim docs docs/reference
	bin/odhsim suite internal/certify/suites
	go run ./internal/evidence table docs/evidence docs/reference

GENERATED := find internal/api fixtures/crds fixtures/workloads fixtures/kueue docs/reference internal/certify/suites -type f -exec cksum {} + | sort

verify-generated:
	@before="$$($(GENERATED))" && $(MAKE) generate && [ "$$before" = "$$($(GENERATED))" ] || \
		{ echo 'generated files were out of date: commit what make generate has written'; exit 1; }
	go mod tidy -diff
	go -C $(CLIENT) mod tidy -diff

$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/bin" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(lastword $(subst -, ,$@))
	mv bin/controller-gen $@

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(lastword $(subst -, ,$@))
	mv bin/golangci-lint $@
