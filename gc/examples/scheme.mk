# The Scheme interpreter.
SCHEME_SOURCES := $(call sources,gc/examples/scheme)

$(call objects,$(SCHEME_SOURCES)): OBJECT_FLAGS = $(SAFE_FLAGS)

all: $(BUILD)/scheme

$(BUILD)/scheme: $(call objects,$(SCHEME_SOURCES)) $(BUILD)/libtenure.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@
