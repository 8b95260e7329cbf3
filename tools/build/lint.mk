CODE := $(shell find runtime kernels host tools tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.[ch]pp')

format:
	clang-format -i $(CODE)

TIDY := $(addprefix tidy/,$(filter %.c,$(CODE)))
.PHONY: check-format $(TIDY)
lint: check-format $(TIDY)

check-format:
	clang-format --dry-run --Werror $(CODE)

# Without the count of warnings that were suppressed in system headers.
tidy = log=$$(clang-tidy --quiet $1 2>&1) || { echo "$$log"; exit 1; }

$(filter %.c,$(TIDY)): tidy/%:
	@$(call tidy,$* -- $(LANGUAGE))
