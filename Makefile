# Everything uses the release profile, so that Cranelift and bindgen are compiled once.

BUILD_PACKAGES = gcc libc6-dev libclang-dev pkg-config
DEMO_PACKAGES = $(BUILD_PACKAGES) zlib1g-dev libsqlite3-dev
TEST_PACKAGES = $(DEMO_PACKAGES) libx11-dev libglib2.0-dev libevent-dev libmotif-dev python3 xvfb xauth \
	xdotool fonts-dejavu-core libcairo2-dev libcurl4-openssl-dev libgmp-dev libuv1-dev \
	gdb g++ libtinyxml2-dev libleveldb-dev libbox2d-dev
MEMORY_PEER_PACKAGES = libgc-dev libmimalloc-dev git python3 sqlite3

CARGO_FLAGS = --release --locked
BUILT = $(abspath $(or $(CARGO_TARGET_DIR),target))/release
ESH = $(BUILT)/esh

PREFIX = /usr/local

.PHONY: build install demo test test-long soak lint bench bench-memory

build:
	@.ci/packages $(BUILD_PACKAGES)
	cargo build $(CARGO_FLAGS) --workspace

install: build
	packaging/install "$(BUILT)" "$(PREFIX)" "$(DESTDIR)"

demo:
	@.ci/packages $(DEMO_PACKAGES)
	cargo build $(CARGO_FLAGS) --workspace
	"$(ESH)" examples/demo.scm

test:
	@.ci/packages $(TEST_PACKAGES)
	cargo test $(CARGO_FLAGS) --workspace

# The tests again with debug assertions and Cranelift's verifier, many more seeds, a host's least build,
# in which RUSTC_BOOTSTRAP has rustdoc check the codes of the errors that it expects, hosts outside the checkout,
# and the packages.
test-long: soak
	@.ci/packages $(TEST_PACKAGES)
	ESH_TEST_SEEDS=40 cargo test --locked --workspace
	RUSTC_BOOTSTRAP=1 cargo test --locked -p esh-scheme --no-default-features --doc
	esh/tests/outside/run
	packaging/check

# Ten minutes of threads, callbacks, SQLite and GLib, in which memory must stay flat.
soak: build
	@.ci/packages $(TEST_PACKAGES)
	"$(ESH)" esh/tests/soak.scm 600

lint:
	@.ci/packages $(BUILD_PACKAGES)
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --workspace --all-targets -- -D warnings
	cargo clippy $(CARGO_FLAGS) -p esh-scheme --no-default-features -- -D warnings

bench: build
	ESH="$(ESH)" bench/crossing/run
	ESH="$(ESH)" bench/scheme/run
	"$(ESH)" bench/dispatch.scm

# The collector beside libgc, and malloc beside glibc's and mimalloc.
bench-memory: build
	@.ci/packages $(MEMORY_PEER_PACKAGES)
	bench/collector/run
	ESH_MALLOC="$(BUILT)/libesh_malloc.so" bench/malloc/run
	"$(ESH)" bench/memory/beside-malloc.scm
