# The Scheme interpreter's programs, on tenure and on Boehm's collector.
$(BUILD)/obj/boehm/gc/%.o: gc/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(filter -D%,$(SAFE_FLAGS)) -include tests/bench/scheme/on_boehm.h -c $< -o $@

$(BUILD)/bench/scheme-boehm: $(call objects,$(addprefix boehm/,$(call sources,gc/examples/scheme)) \
		tests/bench/scheme/on_boehm.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lgc -o $@

BENCHES += bench-scheme
.PHONY: bench-scheme
bench-scheme: $(BUILD)/scheme $(addprefix $(BUILD)/bench/,scheme-boehm tenure boehm)
	$(COMPARE) --workloads scheme --peers tenure,boehm $(ARGS)
