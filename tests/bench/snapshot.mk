# What a heap snapshot costs the program and the tool; see ./snapshot/measure.
BENCHES += bench-snapshot

$(BUILD)/bench/snapshot-heap: $(BUILD)/obj/tests/bench/snapshot/heap.o $(BUILD)/libtenure.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

.PHONY: bench-snapshot
bench-snapshot: $(BUILD)/tenure $(BUILD)/bench/snapshot-heap
	tests/bench/snapshot/measure $^ $(ARGS)
