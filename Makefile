# A thin layer over the presets in CMakePresets.json.

# These let ccache share its results between checkouts.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

JOBS ?= $(shell nproc)
BUILD := cmake --build --preset release --parallel $(JOBS)

.PHONY: all demo test packages configure-tests clean
.NOTPARALLEL:

# The optimized programs, in build/bin.
all: build/build.ninja
	$(BUILD)

demo: all
	build/bin/weir sql -f examples/station_calls.sql

test: configure-tests
	$(BUILD) --target all unit_tests
	ctest --preset release --parallel $(JOBS)

packages:
	@sh cmake/install-packages.sh build

build/build.ninja: CMakePresets.json | packages
	cmake --preset release -DWEIR_TESTS=OFF

configure-tests:
	@sh cmake/install-packages.sh build test
	cmake --preset release -DWEIR_TESTS=ON

clean:
	rm -rf build
