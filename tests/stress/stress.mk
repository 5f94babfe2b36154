# Random graphs against a malloc twin; docs/testing.md lists the STRESS_* variables.
STRESS := $(BUILD)/tests/stress/stress

$(STRESS): $(call objects,$(call sources,tests/stress)) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=trace_on_gc_end $^ -pthread -o $@

.PHONY: stress
stress: $(STRESS)
	@$(STRESS)
