# A thin front to CMake. BUILD names the build folder, and CMAKE_FLAGS is passed on.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test package reference format clean
.NOTPARALLEL:

# $(call build,PACKAGE_SETS,TARGETS). Packages come first, since configuring looks for them.
define build
@tools/install-packages $(1)
cmake -S . -B "$(BUILD)" $(CMAKE_FLAGS)
cmake --build "$(BUILD)" -j $(JOBS) --target $(2)
endef

all:
	$(call build,build,all)

demo: all
	@tools/demo "$(BUILD)"

test:
	$(call build,build test,all tests)
	@tools/run-tests "$(BUILD)"

package:
	$(call build,build package,package)

reference: all
	"$(BUILD)/saccade" keys >docs/config.md

format:
	git ls-files '*.[ch]' '*.cu' '*.cuh' | xargs clang-format -i

clean:
	rm -rf "$(BUILD)"
