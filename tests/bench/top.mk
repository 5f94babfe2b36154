# How fast the dashboard starts and seeks, and what it costs while it waits.
BENCHES += bench-top

$(BUILD)/bench/top: $(BUILD)/obj/tests/bench/top/top.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

.PHONY: bench-top
bench-top: $(BUILD)/bench/top $(BUILD)/tenure $(BUILD)/tests/e2e/programs/held_pause \
		$(BUILD)/bench/million.db
	@$^
