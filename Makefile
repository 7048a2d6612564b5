# A thin front to CMake. BUILD names the build folder, and CMAKE_FLAGS is passed on.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)

.PHONY: all demo test package reference format clean configure
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@tools/install-packages build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

demo: all
	@tools/demo $(BUILD)

test: configure
	@tools/install-packages test
	cmake --build $(BUILD) -j $(JOBS) --target all tests
	@tools/run-tests $(BUILD)

package: all
	@tools/install-packages package
	cd $(BUILD) && cpack

reference: all
	$(BUILD)/saccade keys >docs/config.md

format:
	git ls-files '*.[ch]' '*.cu' '*.cuh' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
