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

# No benchmark workload may raise a finding. The tests try the quickest of them. The objects
# of splay and orders do die in middle age, as early_death says.
BENCHES += bench-findings
test-needs: $(BUILD)/bench/tenure

.PHONY: bench-findings
bench-findings: $(BUILD)/tenure $(BUILD)/bench/tenure $(BUILD)/doccache
	tests/bench/history/alarms $(BUILD) trees churn cache large finalize threads \
		splay:early_death orders:early_death graph compiler database search network crowd deep doccache
