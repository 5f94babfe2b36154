# Random graphs against a malloc twin; docs/testing.md lists the STRESS_* variables.
STRESS := $(BUILD)/tests/stress/stress

$(STRESS): $(call objects,$(call sources,tests/stress)) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=trace_on_gc_end,--wrap=roots_hold $^ -pthread -o $@

$(BUILD)/tests/unit/gc/test_stress: | $(STRESS)

.PHONY: stress stress-tsan stress-planted
stress: $(STRESS)
	@$(STRESS)

# Statistics read the cursor that the inline allocation writes with a plain store.
stress-tsan:
	TSAN_OPTIONS='halt_on_error=1 suppressions=$(CURDIR)/tests/stress/tsan.supp' STRESS_PERCENT=$${STRESS_PERCENT:-10} \
		$(MAKE) BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -g -fsanitize=thread -DTN_NO_INLINE' stress

stress-planted:
	@tests/stress/plant-bugs $(BUILD)/planted
