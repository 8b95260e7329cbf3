# tests/KIND/NAME.c becomes the program build/tests/KIND-NAME.
programs_of = $(subst /,-,$(patsubst tests/%.c,%,$(wildcard tests/$1/*.c)))
HOST_TESTS := $(call programs_of,unit) $(call programs_of,cli)
DEVICE_TESTS := $(call programs_of,device)
PACKAGE_TESTS := $(call programs_of,package)
FAULT_TESTS := $(call programs_of,faults)

.PHONY: standin
.SECONDEXPANSION:
$(BUILD)/tests/%: $(BUILD)/obj/tests/$$(subst -,/,$$*).o $(call objects,tests/support/*.c) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(CMOCKA_LIBS)

test-programs: $(PROGRAMS) $(addprefix $(BUILD)/tests/,$(HOST_TESTS) $(DEVICE_TESTS) $(FAULT_TESTS) $(PACKAGE_TESTS))

# The stand-ins switch stacks, which ASan cannot follow: so they are built without it, and the
# kernels with it but for their stacks.
KERNEL_COMPILER := $(CXX) -std=c++17 -O1 -g1 -w -pipe -shared -fPIC -fvisibility=hidden \
                   -fno-gnu-unique -fno-exceptions -fno-strict-aliasing -ffp-contract=off \
                   $(if $(SANITIZE),$(SANITIZE) --param asan-stack=0 --param asan-globals=0)
STANDIN_LANGUAGE := -std=c++17 -I. $(DEPENDENCY_CFLAGS) -DSTANDIN_COMPILER='"$(KERNEL_COMPILER)"'
$(BUILD)/standin/libcuda.so.1: tests/standin/driver.cpp tests/standin/executor.cpp runtime/driver.h
$(BUILD)/standin/libnvrtc.so.13: tests/standin/nvrtc.cpp
$(BUILD)/standin/libcuda.so.1 $(BUILD)/standin/libnvrtc.so.13: $(wildcard tests/standin/*.hpp)
	@mkdir -p $(@D)
	$(CXX) $(STANDIN_LANGUAGE) -O1 -g -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden \
	  -Wl,--build-id -o $@ $(filter %.cpp,$^) -ldl -lm
standin: $(PROGRAMS) $(BUILD)/standin/libcuda.so.1 $(BUILD)/standin/libnvrtc.so.13

SANITIZED := $(BUILD)/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Both models run every device test: Hopper under the sanitizers, Turing without.
on_standin = printf 'STANDIN_DEVICE=$1 LD_LIBRARY_PATH=$2/standin $2/tests/%s\n' $3

# libFuzzer comes with clang. `make fuzz` gives each target FUZZ_SECONDS, and keeps its corpus.
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(filter-out target,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
RUN_FUZZER := tests/fuzz/run.sh $(PYTHON_TOOLS)/bin/python
HAS_FUZZER := $(wildcard $(shell clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*)
.PHONY: fuzzers fuzz
$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/target.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer
fuzzers: $(PYTHON_TOOLS)/ready
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=clang CFLAGS='-O1 -g' \
	  SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(addprefix $(FUZZ)/targets/,$(FUZZ_TARGETS))
fuzz: $(addprefix fuzz/,$(FUZZ_TARGETS))
fuzz/%: fuzzers
	$(RUN_FUZZER) $(FUZZ)/targets/$* $(FUZZ)/corpus/$* -max_total_time=$(FUZZ_SECONDS)

# Up to gcc 13, LeakSanitizer can misjudge a loaded library's thread-local block, and crash at exit.
WITH_REAL_NVRTC := LSAN_OPTIONS=intercept_tls_get_addr=0:print_suppressions=0:suppressions=$(CURDIR)/tests/nvrtc.supp
RACES := $(BUILD)/races
PYTEST := -m pytest -p no:cacheprovider -q tests/python

# ThreadSanitizer does not start where addresses are too random; a container may forbid the cure.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

test: all test-programs standin site $(PYTHON_TOOLS)/ready $(if $(HAS_FUZZER),fuzzers)
	@$(MAKE) --no-print-directory BUILD=$(SANITIZED) SANITIZE='$(SANITIZERS)' test-programs standin
	@$(MAKE) --no-print-directory BUILD=$(RACES) SANITIZE=-fsanitize=thread $(RACES)/tests/device-threads $(RACES)/tests/unit-input
	@{ printf '$(BUILD)/tests/%s\n' $(filter-out package-extend,$(PACKAGE_TESTS)); \
	   $(call on_standin,turing,$(BUILD),package-extend); \
	   $(call on_standin,hopper,$(SANITIZED),$(DEVICE_TESTS) $(FAULT_TESTS)); \
	   echo 'STANDIN_DEVICE=turing LD_LIBRARY_PATH=$(BUILD)/standin $(FIXED_ADDRESSES) $(RACES)/tests/device-threads'; \
	   echo '$(FIXED_ADDRESSES) $(RACES)/tests/unit-input'; \
	   echo 'PYTHONPATH=$(SITE) $(PYTHON_TOOLS)/bin/python $(PYTEST)'; \
	   echo 'PYTHONPATH=$(SITE) LD_LIBRARY_PATH=$(abspath $(BUILD))/standin $(PYTHON_TOOLS)/bin/python $(PYTEST) -k pip_installed'; \
	   $(call on_standin,turing,$(BUILD),$(DEVICE_TESTS)); \
	   printf 'GPUPRIM_TEST_BACKEND=cpu GPUPRIM_TEST_COMPILE=sm_90 $(BUILD)/tests/%s\n' $(DEVICE_TESTS); \
	   printf '$(WITH_REAL_NVRTC) GPUPRIM_TEST_BACKEND=cpu $(SANITIZED)/tests/%s\n' $(DEVICE_TESTS); \
	   printf '$(WITH_REAL_NVRTC) $(SANITIZED)/tests/%s\n' $(HOST_TESTS); \
	   printf '$(BUILD)/tests/%s\n' $(HOST_TESTS); \
	   printf '$(if $(HAS_FUZZER),$(RUN_FUZZER) $(FUZZ)/targets/%s - -seed=1 -runs=2000,echo ok 0 - fuzzing %s # SKIP)\n' $(FUZZ_TARGETS); \
	} | tests/run.sh

# These measure the GPU's time or its free memory, so nothing else may use it meanwhile.
ALONE_TESTS := device-embedding device-tune
test-gpu: test-programs site
	@{ printf 'GPUPRIM_TEST_BIG=1 $(BUILD)/tests/%s\n' $(filter-out $(ALONE_TESTS),$(DEVICE_TESTS)); \
	   echo 'GPUPRIM_TEST_BIG=1 PYTHONPATH=$(SITE) python3 $(PYTEST)'; \
	   printf 'GPUPRIM_TEST_BIG=1 $(BUILD)/tests/%s\n' package-extend 'package-install the_installed_copy_stands_alone'; \
	} | tests/run.sh
	@printf '$(BUILD)/tests/%s\n' $(ALONE_TESTS) | tests/run.sh 1
