# `make fuzz` runs each fuzz_*.c under libFuzzer, ASan and UBSan for FUZZ_SECONDS; ONLY=word picks some.
# A target links the tool. Its seeds are in tests/fuzz/seeds/NAME, if it has any; what the
# fuzzer adds, and any input that fails, goes to build/fuzz/corpus/NAME.
FUZZ_SECONDS ?= 60
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*$(ONLY)*.c))

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tool.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(TOOL_LIBS) -o $@

.PHONY: fuzz
fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=fuzzer-no-link' \
		$(addprefix fuzz-run-,$(FUZZ_NAMES))

fuzz-run-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/corpus/$*/ $(FUZZ_FLAGS) $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
