# `make lint` checks all C with clang-format and clang-tidy; ONLY=word picks files by path.
CLANG_FORMAT ?= clang-format
C_FILES = $(sort $(shell find gc probes storage tui cli tests -name '*.[ch]' -path '*$(ONLY)*'))
TIDY_SOURCES = $(filter-out %.bpf.c $(NOT_COMPILED),$(filter %.c,$(C_FILES)))
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: lint lint-format lint-tidy format
lint: lint-format lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-tidy:
	@$(MAKE) -sk $(PARALLEL) BUILD=$(BUILD)/lint CC=tests/lint/tidy-cc CFLAGS=-O0 WERROR=-Werror \
		.EXTRA_PREREQS=.clang-tidy $(TIDY_SOURCES:%.c=$(BUILD)/lint/obj/%.o)

format:
	$(CLANG_FORMAT) -i $(C_FILES)
