# The tenure command. Everything but cli/ also goes into an archive that the tests link.
TOOL_PACKAGES := libbpf libelf libdw sqlite3 ncursesw inih jansson libmicrohttpd libutf8proc
TOOL_CFLAGS = $(filter-out -D_XOPEN_SOURCE% -D_DEFAULT_SOURCE,$(shell pkg-config --cflags $(TOOL_PACKAGES)))
TOOL_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(TOOL_PACKAGES)) -lm -pthread
TOOL_OBJECTS := $(call objects,gc/trace/decode.c $(call sources,probes storage tui))
CLI_OBJECTS := $(call objects,$(call sources,cli))

$(TOOL_OBJECTS) $(CLI_OBJECTS): OBJECT_FLAGS = $(TOOL_CFLAGS) -DVERSION='"$(VERSION)"'

all: $(BUILD)/tenure

.PHONY: tool-libraries
$(TOOL_OBJECTS) $(CLI_OBJECTS): | tool-libraries
tool-libraries:
	@pkg-config --exists --print-errors --short-errors $(TOOL_PACKAGES) || { \
		echo "The tool's libraries are missing: run 'make deps', or 'make lib' for the library alone." >&2; \
		exit 1; }

$(BUILD)/obj/tool.a: $(TOOL_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tenure: $(CLI_OBJECTS) $(BUILD)/obj/tool.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@
