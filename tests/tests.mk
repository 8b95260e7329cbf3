# tests/KIND/NAME.c becomes the program build/tests/KIND-NAME.
programs_of = $(subst /,-,$(patsubst tests/%.c,%,$(wildcard tests/$1/*.c)))
HOST_TESTS := $(call programs_of,unit) $(call programs_of,cli)
DEVICE_TESTS := $(call programs_of,device)

.SECONDEXPANSION:
$(BUILD)/tests/%: $(BUILD)/obj/tests/$$(subst -,/,$$*).o $(call objects,tests/support/*.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(CMOCKA_LIBS)

test-programs: $(PROGRAMS) $(addprefix $(BUILD)/tests/,$(HOST_TESTS) $(DEVICE_TESTS))

SANITIZED := $(BUILD)/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

test: test-programs
	@$(MAKE) --no-print-directory BUILD=$(SANITIZED) SANITIZE='$(SANITIZERS)' test-programs
	@for build in $(SANITIZED) $(BUILD); do \
	  printf "$$build/tests/%s\n" $(HOST_TESTS); \
	  printf "GPUPRIM_TEST_BACKEND=cpu $$build/tests/%s\n" $(DEVICE_TESTS); \
	done | tests/run.sh

test-gpu: test-programs
	@printf 'GPUPRIM_TEST_BACKEND=cuda GPUPRIM_TEST_BIG=1 $(BUILD)/tests/%s\n' $(DEVICE_TESTS) | tests/run.sh
