# What recording costs a program. `make bench-recording ARGS='--rounds 9'`; see ./recording.
BENCHES += bench-recording
.PHONY: bench-recording
bench-recording: $(BUILD)/tenure $(BUILD)/bench/tenure $(BUILD)/tests/e2e/programs/subject
	tests/bench/recording --build $(BUILD) $(ARGS)
