# How fast histories are written and read; see ./history/measure.
BENCHES += bench-history

$(BUILD)/bench/history-write: $(BUILD)/obj/tests/bench/history/write.o \
		$(BUILD)/obj/tests/unit/storage/fixture.o $(BUILD)/obj/tool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(TOOL_LIBS) -o $@

$(BUILD)/bench/million.db: $(BUILD)/bench/history-write
	$< $@ 1000000 200 >/dev/null

.PHONY: bench-history
bench-history: $(BUILD)/tenure $(BUILD)/bench/history-write
	tests/bench/history/measure $^
