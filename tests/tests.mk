# Every test_*.c is a cmocka program. Those in tests/unit/gc link the collector, its
# internals included; the others link the tool. Any other .c file beside them is a
# helper that they share. Each tests/e2e/programs/*.c is a client for the tests to watch.
TEST_SOURCES := $(filter-out tests/e2e/programs/%,$(call sources,tests/unit tests/e2e))
TEST_MAINS := $(foreach f,$(TEST_SOURCES),$(if $(filter test_%,$(notdir $(f))),$(f)))
TEST_HELPERS := $(filter-out $(TEST_MAINS),$(TEST_SOURCES))
TESTS := $(patsubst %.c,$(BUILD)/%,$(TEST_MAINS))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/e2e/programs))

$(BUILD)/obj/tests/%.o: OBJECT_FLAGS = $(SAFE_FLAGS) $(TOOL_CFLAGS) \
	-DBUILD_DIR='"$(abspath $(BUILD))"' -DSOURCE_DIR='"$(CURDIR)"'

$(BUILD)/obj/test_helpers.a: $(call objects,$(TEST_HELPERS))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit/gc/%: $(BUILD)/obj/tests/unit/gc/%.o \
		$(call objects,$(filter tests/unit/gc/%,$(TEST_HELPERS))) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka -lm -pthread -o $@

$(BUILD)/tests/e2e/programs/%: $(BUILD)/obj/tests/e2e/programs/%.o $(BUILD)/libtenure.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/obj/test_helpers.a $(BUILD)/obj/tool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(TOOL_LIBS) -o $@

# `make test ONLY=storage` runs the tests whose path holds that word.
.PHONY: test test-needs
test-needs: all $(TEST_PROGRAMS)
test: test-needs $(TESTS)
	@tests/run $(foreach t,$(TESTS),$(if $(findstring $(or $(ONLY),test_),$(t)),$(t)))
