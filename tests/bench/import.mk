# How fast `tenure import` reads, and what watching costs a .NET program; see ./import.
BENCHES += bench-import
.PHONY: bench-import
bench-import: $(BUILD)/tenure $(BUILD)/tests/e2e/runtimes/Troubled.dll
	tests/bench/import $^
