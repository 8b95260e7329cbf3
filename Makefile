# make            the library and the programs, in build/
# make run        the main job
# make check      the quick tests, for the edit loop
# make test       every kind of test that needs no GPU, as CI runs them
# make test-all   the same in every combination, with the static analyser at full depth
# make test-gpu   the device tests, on the GPU
# make fuzz       ten minutes of libFuzzer on each parser
# make bench      the benchmark beside CUB and cuRAND (needs nvcc); BENCH_ARGS picks rows, --sweep, --widths or --random=100
# make bench-files  a file's way to a histogram, beside NumPy and CuPy (needs both)
# make bench-formats  CSV, TIFF and .npz beside pandas, PyArrow, tifffile and NumPy (needs those)
# make bench-questions  percentiles by key beside DuckDB and Polars, and an audit (needs PyArrow)
# make lint       the layers, clang-format and clang-tidy; make format applies clang-format
# make bench-python  the Python calls beside PyTorch and CuPy (needs both)
# make bench-cpu  the CPU backend beside NumPy
# make compare    NumPy's and SciPy's own tests, on the Python package (needs both, pytest and hypothesis)
# make install    into PREFIX (/usr/local), under DESTDIR; make uninstall takes it away
# make dist       the source as a tarball, in build/; make wheel makes the Python package there
# make formats    fetch the missing libraries of .npz, TIFF, HDF5, .gz and .zst, or fail
# make fetch      unpack all libraries into build/deps, for a machine without a network
# V=1             shows the commands

ifneq ($(V),1)
.SILENT:
endif
MAKEFLAGS += --no-print-directory

BUILD ?= build
DEPS := build/deps
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
NVCC ?= nvcc
NVCC_ARCH ?= native

.PHONY: all run check test test-all test-gpu test-programs bench bench-files bench-formats bench-questions bench-python bench-cpu compare lint format formats fetch clean
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

ifneq ($(filter-out clean dist fetch format uninstall,$(or $(MAKECMDGOALS),all)),)
include build/dependencies.mk
endif
build/dependencies.mk: tools/build/dependencies.sh
	@mkdir -p $(@D)
	@$< $(DEPS) > $@
# Only some files need these libraries, so the build goes on without them. The tests do not.
FETCH_FORMATS = CC='$(CC)' tools/build/formats.sh $(DEPS)/formats
$(DEPS)/formats/tried: tools/build/formats.sh
	$(FETCH_FORMATS) || true
	@touch $@
formats: $(DEPS)/formats/tried
	$(FETCH_FORMATS)
fetch:
	@mkdir -p build
	tools/build/dependencies.sh $(DEPS) --fetch > /dev/null
	tools/build/formats.sh $(DEPS)/formats --fetch
	@rm -f build/dependencies.mk

# The CPU must round as the kernels do, so neither fuses a multiply with an add.
LANGUAGE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -I. $(DEPENDENCY_CFLAGS) \
            -DGPUPRIM_NVRTC_FOLDER='"$(NVRTC_FOLDER)"'
WERROR ?= -Werror
WARNINGS := -Wall -Wextra $(WERROR) -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -pthread $(SANITIZE) $(CPPFLAGS) $(CFLAGS)
RPATH := $$ORIGIN/../lib/gpuprim:$$ORIGIN/../deps/lib:$$ORIGIN/../../deps/lib
LIBRARY_LIBS := -L$(DEPS)/lib $(XXHASH_LIBS) $(CJSON_LIBS) $(PNG_LIBS) $(CSV_LIBS) \
                -lm -ldl -lpthread
LINK = $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) -Wl,-rpath,'$(RPATH)' $(LIBRARY_LIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $1))
VERSION := $(shell sed -n 's/^.define GPUPRIM_VERSION "\(.*\)"/\1/p' host/gpuprim.h)
LIBRARY_OBJECTS := $(call objects,runtime/*.c host/*/*.c host/*/*/*.c) $(BUILD)/obj/sources.o
LIBRARY := $(BUILD)/lib/libgpuprim.a
SONAME := libgpuprim.so.0
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)
# gpuprim-mpi is built where MPI is installed. Any MPI will do: set MPI_CFLAGS and MPI_LIBS.
MPI_PACKAGE := $(firstword $(foreach name,mpi-c ompi-c mpich,$(shell pkg-config --exists $(name) 2>/dev/null && echo $(name))))
MPI_CFLAGS ?= $(if $(MPI_PACKAGE),$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(MPI_PACKAGE))))
MPI_LIBS ?= $(if $(MPI_PACKAGE),$(shell pkg-config --libs $(MPI_PACKAGE)))
UNBUILT := $(if $(MPI_LIBS),,tools/mpi.c)
PROGRAMS := $(patsubst tools/%.c,$(BUILD)/bin/gpuprim-%,$(filter-out $(UNBUILT),$(wildcard tools/*.c)))
$(BUILD)/obj/tools/mpi.o tidy/tools/mpi.c: private LANGUAGE += $(MPI_CFLAGS)
$(BUILD)/bin/gpuprim-mpi: private LIBRARY_LIBS += $(MPI_LIBS)

all: $(LIBRARY) $(SHARED_LIBRARY) $(PROGRAMS) $(DEPS)/formats/tried

run: $(PROGRAMS)
	$(BUILD)/bin/gpuprim-run config/histo256.ini

$(BUILD)/obj/%.o: %.c build/dependencies.mk
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

# The CPU backend's loops are written to be vectorised, which gcc does in full only at -O3.
CPU_LOOPS := host/base/types.c host/base/exact_sum.c host/expression/expression.c \
             host/expression/loader.c host/expression/operator.c host/ops/*/reference.c \
             host/engine/element_groups.c host/engine/quantiles/*reference.c \
             host/io/formats/text_plain.c host/io/formats/text_delimiters.c
$(call objects,$(CPU_LOOPS)): private override CFLAGS := $(CFLAGS:-O2=-O3) -fno-trapping-math

$(BUILD)/obj/runtime/includes.o: runtime/c_library.cuh
$(BUILD)/obj/host/ops/sobol/directions.o: host/ops/sobol/direction_numbers.bin

$(BUILD)/obj/sources.c: tools/build/embed.sh $(wildcard kernels/*.* kernels/*/*)
	@mkdir -p $(@D)
	$< $(wildcard kernels/*.cu) > $@
$(BUILD)/obj/sources.o: $(BUILD)/obj/sources.c
	$(COMPILE) -c $< -o $@

# One object, so that the names which are not public can be made local to it.
$(BUILD)/obj/gpuprim.o: $(LIBRARY_OBJECTS)
	$(LD) -r -o $@ $^
	$(OBJCOPY) --localize-hidden $@
$(LIBRARY): $(BUILD)/obj/gpuprim.o
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^
# It is never unloaded: the pool's threads and a graph's destructor run its code.
$(SHARED_LIBRARY): $(BUILD)/obj/gpuprim.o
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete

$(BUILD)/bin/gpuprim-tune: $(call objects,tools/tune/*.c)
$(BUILD)/bin/gpuprim-%: $(BUILD)/obj/tools/%.o $(call objects,tools/cli/*.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/obj/tools/bench/%.o: tools/bench/%.cu $(wildcard tools/bench/*.h)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O2 -arch=$(NVCC_ARCH) -I. -Werror all-warnings -c $< -o $@
$(BUILD)/bench/gpuprim-bench: $(call objects,tools/bench/*.c) $(LIBRARY) \
                              $(patsubst %.cu,$(BUILD)/obj/%.o,$(wildcard tools/bench/*.cu))
	@mkdir -p $(@D)
	$(NVCC) -arch=$(NVCC_ARCH) -o $@ $^ -Xlinker '-rpath=$(RPATH):$(NVRTC_FOLDER)' -lcurand \
	  $(LIBRARY_LIBS)
bench: $(BUILD)/bench/gpuprim-bench $(PROGRAMS)
	$< $(BENCH_ARGS)

bench-files: $(PROGRAMS)
	python3 tools/bench/files.py $(BENCH_ARGS)

bench-formats: all formats
	python3 tools/bench/formats.py $(BENCH_ARGS)

bench-questions: all
	python3 tools/bench/questions.py $(BENCH_ARGS)

bench-python: site
	PYTHONPATH=$(SITE) python3 tools/bench/groups.py
	PYTHONPATH=$(SITE) python3 tools/bench/inputs.py
	PYTHONPATH=$(SITE) python3 tools/bench/order.py
	PYTHONPATH=$(SITE) python3 tools/bench/scan.py
	PYTHONPATH=$(SITE) python3 tools/bench/plans.py
	PYTHONPATH=$(SITE) python3 tools/bench/arrays.py

bench-cpu: site
	PYTHONPATH=$(SITE) python3 tools/bench/cpu.py

compare: site
	PYTHONPATH=$(SITE) python3 tools/compare/upstream.py

include tools/build/install.mk
include tools/build/lint.mk
include tests/tests.mk

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
