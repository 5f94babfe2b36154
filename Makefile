# Each folder's rules are in its own *.mk files. All output goes to build/.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/^\#define TN_VERSION "\(.*\)"/\1/p' gc/tenure.h)

.DEFAULT_GOAL := all
include cli/packaging/deps.mk

# What keeps a compiler from hiding an object's only pointer; the pkg-config files carry the same.
SAFE_FLAGS_gcc := -DTN_SAFE_FLAGS_GCC -fno-ivopts
SAFE_FLAGS_clang := -DTN_SAFE_FLAGS_CLANG -mllvm -disable-lsr
COMPILER := $(if $(findstring clang,$(shell $(CC) --version)),clang,gcc)
SAFE_FLAGS := $(SAFE_FLAGS_$(COMPILER))

# CI and lint set WERROR=-Werror; a warning must not stop a user whose compiler is newer.
WARNINGS := -Wall -Wextra $(WERROR) -Wstrict-prototypes -Wmissing-prototypes -Wshadow
BASE_FLAGS = -std=gnu11 -D_GNU_SOURCE -I. -Igc -I$(BUILD) $(WARNINGS) -pthread
COMPILE = $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

sources = $(sort $(shell find $(1) -name '*.c' ! -name '*.bpf.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all
.DELETE_ON_ERROR:
.SECONDARY:
all:

include gc/library.mk cli/tool.mk tests/tests.mk
include $(filter-out $(MAKEFILE_LIST),$(sort $(wildcard */*.mk */*/*.mk)))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(OBJECT_FLAGS) -c $< -o $@

.PHONY: clean
clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
