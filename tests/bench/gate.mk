# How often the gate is right. `make bench-gate GATE_TRIES=100` gives the full figures, in minutes.
GATE_TRIES ?= 10

BENCHES += bench-gate
.PHONY: bench-gate
bench-gate: $(BUILD)/tenure $(BUILD)/tests/e2e/programs/gated
	tests/bench/gate_trials $^ $(GATE_TRIES)
