# Every target does its own set-up. All use the same build flags, since a change of flags compiles the
# provider SDKs again.
GO ?= go
DATA_DIR ?= .berth

# The generated SDKs are much of a first build, and little of the running time, so they compile without inlining. Nothing gets
# debugging information, which the linker would drop.
SDKS = pulumi/pulumi-aws pulumi/pulumi-azure-native-sdk pulumi/pulumi-kubernetes aws/aws-sdk-go-v2/service Azure/azure-sdk-for-go/sdk/resourcemanager
export GOFLAGS := $(shell $(GO) env GOFLAGS) -gcflags=all=-dwarf=false $(foreach sdk,$(SDKS),'-gcflags=github.com/$(sdk)/...=-l -dwarf=false')

# The race detector compiles every dependency again, so it is kept to packages that import no provider SDK.
RACED = ./automation/internal/worker/... ./automation/internal/store/... ./stacks/cloud/sandbox/... ./stacks/aws/sim/... ./stacks/azure/sim/...

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build goflags demo run preview schemas dist test test-console test-emulated test-live test-race test-recordings test-release chaos bench lint lint-console clean

# Each compiler collects no garbage below the limit, which is what the largest SDK needs in any case.
build:
	GOGC=$${GOGC:-off} GOMEMLIMIT=$${GOMEMLIMIT:-3GiB} $(GO) build -ldflags '-s -w' -o bin/ ./cmd/...
	@rm -f bin/pulumi
	@cli=$$(bin/berth toolchain) && ln -s "$$cli" bin/pulumi

# With these, plain go commands share what the targets have compiled.
goflags:
	@echo "$$GOFLAGS"

demo: build
	@examples/demo.sh bin/berth

run: build
	@echo "Console: open http://127.0.0.1:8080/ and sign in with the token in $(DATA_DIR)/admin-token"
	@echo "In another terminal: BERTH_DATA_DIR=$(DATA_DIR) bin/berth apply -f examples/aws-private.yaml"
	bin/berth serve --sandbox --data-dir $(DATA_DIR)

preview: build
	@examples/stack/preview.sh

schemas: build
	for name in cluster outputs; do bin/berth schema $$name >docs/schemas/$$name.json || exit; done

# The one target with flags of its own: it compiles the SDKs again for each platform.
dist:
	rm -rf dist
	CGO_ENABLED=0 test/tools/dist.sh dist $(PLATFORMS)

test: build
	$(GO) test -timeout 30m -parallel 6 ./...

test-console: build
	packages=$$(test/tools/install.sh console) && TEST_AXE=$$packages/axe-core/axe.min.js \
		$(GO) test -tags browser -timeout 20m -parallel 3 ./test/console $(if $(SCREENSHOTS),-screenshots $(abspath $(SCREENSHOTS)))

# The console's types come from the server's own OpenAPI document.
lint-console: build
	bin/berth schema openapi -o json >bin/openapi.json
	packages=$$(test/tools/install.sh console) && \
		"$$packages/.bin/openapi-typescript" bin/openapi.json --output bin/openapi.d.ts && \
		"$$packages/.bin/tsc" --project server/internal/console && \
		cd server/internal/console && "$$packages/.bin/biome" lint --error-on-warnings .

test-race:
	$(GO) test -race -vet=off $(RACED)

test-recordings: build
	$(GO) test -count 1 -parallel 4 ./automation/internal/run -run TestRecord -record
	git diff --exit-code automation/internal/run/testdata

# Each of these tests builds berth once more, in one of the ways in which users get it.
test-release: build
	$(GO) test -tags release -count 1 -timeout 30m -run DoesTheMainJob ./test/e2e

# The rig starts many short-lived providers, and ends sooner if they collect less garbage.
test-emulated: build
	rig=$$(test/tools/install.sh rig) && tofu=$$(test/tools/install.sh tofu) && \
		GOGC=300 TEST_RIG=$$rig TEST_TOFU=$$tofu test/tools/with-postgres.sh "$$rig/postgres" \
		$(GO) test -tags emulated $(if $(FULL),,-short) -timeout 45m -parallel 10 ./test/emulated/ ./test/opentofu/ ./test/upgrade/ ./automation/internal/store/

test-live: build
	$(GO) test -tags live -count 1 -timeout 2h -v ./test/live

# SEED repeats a run. Without it each test draws a new seed, and prints it if it fails.
chaos: export TEST_SEED = $(SEED)
chaos: build
	$(GO) test -count 1 -timeout 3h -parallel 6 -run TestChaos -v ./test/e2e -passphrase -chaos 0
	$(GO) test -count 1 -timeout 4h -parallel 6 -run TestWalk -v ./test/e2e -passphrase -walk-seeds 20 -walk-steps 20
	rig=$$(test/tools/install.sh rig) && GOGC=300 TEST_RIG=$$rig \
		$(GO) test -tags emulated -count 1 -timeout 2h -run TestWalk -v ./test/emulated -walk-seeds 2 -walk-steps 20
	$(MAKE) test-emulated FULL=1

# Run it on an idle machine. ONLY narrows it to some comparisons.
bench: build
	@mkdir -p dist && rm -f dist/bench.json
	rig=$$(test/tools/install.sh rig) && tofu=$$(test/tools/install.sh tofu) && \
		TEST_RIG=$$rig TEST_TOFU=$$tofu BENCH_JSON=$$PWD/dist/bench.json BENCH_ROUNDS=$(or $(ROUNDS),3) \
		$(GO) test -tags bench,emulated -count 1 -p 1 -timeout 4h -v -run 'TestBench($(ONLY))' ./test/bench ./test/emulated

lint:
	tools=$$(test/tools/install.sh lint) && "$$tools/golangci-lint" run
	$(GO) vet -tags bench,browser,emulated,live,release ./...
	test -z "$$(gofmt -l .)"

clean:
	rm -rf bin dist .berth
