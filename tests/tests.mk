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
# kernels with it but for their stacks. Checks compile faster as calls, and without those of UBSan
# that ASan makes too.
KERNEL_SANITIZE := $(SANITIZE) -fno-sanitize=null,object-size,vptr --param asan-stack=0 \
                   --param asan-globals=0 --param asan-instrumentation-with-call-threshold=0
KERNEL_COMPILER := $(CXX) -std=c++17 -O1 -g1 -w -pipe -shared -fPIC -fvisibility=hidden \
                   -fno-gnu-unique -fno-exceptions -fno-strict-aliasing -ffp-contract=off \
                   $(if $(SANITIZE),$(KERNEL_SANITIZE))
STANDIN_LANGUAGE := -std=c++17 -I. $(DEPENDENCY_CFLAGS) -DSTANDIN_COMPILER='"$(KERNEL_COMPILER)"'
# Only the compiler differs from one build to another, so they share a driver.
build/standin/libcuda.so.1: tests/standin/driver.cpp tests/standin/executor.cpp runtime/driver.h
$(BUILD)/standin/libnvrtc.so.13: tests/standin/nvrtc.cpp tests/tests.mk
build/standin/libcuda.so.1 $(BUILD)/standin/libnvrtc.so.13: $(wildcard tests/standin/*.hpp)
	@mkdir -p $(@D)
	$(CXX) $(STANDIN_LANGUAGE) -O1 -g1 -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden \
	  -Wl,--build-id -o $@ $(filter %.cpp,$^) -ldl -lm
ifneq ($(BUILD),build)
$(BUILD)/standin/libcuda.so.1: build/standin/libcuda.so.1
	@mkdir -p $(@D)
	cp $< $@
endif
standin: $(PROGRAMS) $(BUILD)/standin/libcuda.so.1 $(BUILD)/standin/libnvrtc.so.13

SANITIZED := $(BUILD)/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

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
	@$(MAKE) BUILD=$(FUZZ) CC=clang CFLAGS='-O1 -g1' \
	  SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(addprefix $(FUZZ)/targets/,$(FUZZ_TARGETS))
fuzz: $(addprefix fuzz/,$(FUZZ_TARGETS))
fuzz/%: fuzzers
	$(RUN_FUZZER) $(FUZZ)/targets/$* $(FUZZ)/corpus/$* -max_total_time=$(FUZZ_SECONDS)

# Up to gcc 13, LeakSanitizer can misjudge a loaded library's thread-local block, and crash at exit.
WITHOUT_TLS_GUESS := LSAN_OPTIONS=intercept_tls_get_addr=0
WITH_REAL_NVRTC := $(WITHOUT_TLS_GUESS):print_suppressions=0:suppressions=$(CURDIR)/tests/nvrtc.supp
RACES := $(BUILD)/races
PYTEST := -m pytest -p no:cacheprovider -q

# ThreadSanitizer does not start where addresses are too random; a container may forbid the cure.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: sanitized races
sanitized: build/standin/libcuda.so.1
	@$(MAKE) BUILD=$(SANITIZED) CFLAGS='-O1 -g1' SANITIZE='$(SANITIZERS)' test-programs standin
races:
	@$(MAKE) BUILD=$(RACES) CFLAGS='-O0 -g1' SANITIZE=-fsanitize=thread $(RACES)/tests/device-threads $(RACES)/tests/unit-input

# Each of these prints commands for tests/run.sh. Kernels that one test has compiled serve the next.
KEPT_KERNELS := GPUPRIM_TEST_CACHE=$(abspath $(BUILD))/test-cache
commands = printf '$1%s\n' $2;
on_turing = $(call commands,$(KEPT_KERNELS) STANDIN_DEVICE=turing LD_LIBRARY_PATH=$(BUILD)/standin $(BUILD)/tests/,$1)
sanitized_on = $(call commands,$3 STANDIN_DEVICE=$1 LD_LIBRARY_PATH=$(SANITIZED)/standin $(SANITIZED)/tests/,$2)
on_cpu = $(call commands,$(KEPT_KERNELS) GPUPRIM_TEST_BACKEND=cpu $2 $(BUILD)/tests/,$1)
plainly = $(call commands,$(BUILD)/tests/,$1)
sanitized = $(call commands,$(WITH_REAL_NVRTC) GPUPRIM_TEST_BACKEND=cpu $(SANITIZED)/tests/,$1)
in_python = $(call commands,$(KEPT_KERNELS) PYTHONPATH=$(SITE) $2 $(PYTHON_TOOLS)/bin/python $(PYTEST) ,$1)
fuzzing = printf '$(if $(HAS_FUZZER),$(RUN_FUZZER) $(FUZZ)/targets/%s - -seed=1 -runs=$1,echo ok 0 - fuzzing %s $(HASH) SKIP)\n' $(FUZZ_TARGETS);
HASH := \#

IN_EVERY_RUN = $(call on_turing,package-extend) \
  $(call plainly,$(filter-out package-extend,$(PACKAGE_TESTS))) \
  $(call in_python,tests/python) \
  $(call in_python,'tests/python -k pip_installed',LD_LIBRARY_PATH=$(abspath $(BUILD))/standin) \
  $(call in_python,tests/python/test_standin.py,STANDIN_DEVICE=turing LD_LIBRARY_PATH=$(abspath $(BUILD))/standin) \
  $(call in_python,tests/python/test_random_jobs.py,STANDIN_RESIDENT=3 STANDIN_DEVICE=turing LD_LIBRARY_PATH=$(abspath $(BUILD))/standin) \
  $(call commands,$(KEPT_KERNELS) STANDIN_DEVICE=turing LD_LIBRARY_PATH=$(BUILD)/standin $(FIXED_ADDRESSES) $(RACES)/tests/,device-threads) \
  $(call commands,$(FIXED_ADDRESSES) $(RACES)/tests/,unit-input)
FOR_ANY_RUN := all formats test-programs standin site $(PYTHON_TOOLS)/ready

# These mostly wait for NVRTC, which takes twice as long under ASan.
COMPILING_TESTS := cli-cache cli-custom cli-hostile cli-inspect
# Each device test runs on one stand-in. Those that are mostly about the host take the quicker.
TURING_TESTS := $(addprefix device-,each embedding groups mpi outputs staging programs tune watch)
test: $(FOR_ANY_RUN) sanitized races $(if $(HAS_FUZZER),fuzzers)
	@{ $(IN_EVERY_RUN) \
	   $(call on_turing,$(TURING_TESTS)) \
	   $(call sanitized_on,small-hopper,$(filter-out $(TURING_TESTS),$(DEVICE_TESTS)),$(KEPT_KERNELS)) \
	   $(call sanitized_on,hopper,$(FAULT_TESTS)) \
	   $(call plainly,$(COMPILING_TESTS)) \
	   $(call on_cpu,$(DEVICE_TESTS),GPUPRIM_TEST_COMPILE=sm_90) \
	   $(call fuzzing,600) \
	   $(call sanitized,$(filter-out $(COMPILING_TESTS),$(HOST_TESTS)) $(DEVICE_TESTS)) \
	} | tests/run.sh

test-all: $(FOR_ANY_RUN) sanitized races $(if $(HAS_FUZZER),fuzzers)
	@$(MAKE) lint ANALYSED_STATES=225000
	@{ $(IN_EVERY_RUN) \
	   $(call sanitized_on,hopper,$(DEVICE_TESTS),$(KEPT_KERNELS) $(WITHOUT_TLS_GUESS)) \
	   $(call sanitized_on,hopper,$(FAULT_TESTS)) \
	   $(call on_turing,$(DEVICE_TESTS)) \
	   $(call on_cpu,$(DEVICE_TESTS),GPUPRIM_TEST_COMPILE=sm_90) \
	   $(call sanitized,$(HOST_TESTS) $(DEVICE_TESTS)) \
	   $(call plainly,$(HOST_TESTS)) \
	   $(call fuzzing,2000) \
	} | GPUPRIM_TEST_ALL=1 tests/run.sh

check: $(FOR_ANY_RUN)
	@{ $(call on_turing,$(addprefix device-,properties tiles count)) \
	   $(call in_python,$(addprefix tests/python/test_,groups.py histogram.py reductions.py sobol.py)) \
	   $(call on_cpu,$(filter-out device-mpi,$(DEVICE_TESTS))) \
	   $(call plainly,$(filter-out $(COMPILING_TESTS),$(HOST_TESTS))) \
	} | tests/run.sh

# These measure the GPU's time or its free memory, or take half of it, so nothing else may use it meanwhile.
ALONE_TESTS := device-embedding device-tune package-extend
LARGEST_IN_PYTHON := tests/python/test_scan.py::test_past_2_to_the_32
PYTHON_ON_GPU := GPUPRIM_TEST_BIG=1 PYTHONPATH=$(SITE) python3 $(PYTEST)
test-gpu: formats test-programs site
	@{ echo '$(PYTHON_ON_GPU) tests/python -n 8 --ignore tests/python/test_gpu.py --deselect $(LARGEST_IN_PYTHON)'; \
	   printf 'GPUPRIM_TEST_BIG=1 $(BUILD)/tests/%s\n' $(filter-out $(ALONE_TESTS),$(DEVICE_TESTS)); \
	   printf 'GPUPRIM_TEST_BIG=1 $(BUILD)/tests/%s\n' 'package-install the_installed_copy_stands_alone'; \
	} | tests/run.sh
	@{ printf '$(BUILD)/tests/%s\n' $(ALONE_TESTS); echo '$(PYTHON_ON_GPU) tests/python/test_gpu.py $(LARGEST_IN_PYTHON)'; } | tests/run.sh 1
