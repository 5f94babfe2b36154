# The collector against its peers. `make bench-collector ARGS='--workloads splay'`; see ./compare.
BENCH := $(BUILD)/bench
DOTNET ?= dotnet
WORKLOAD_SOURCES := $(call sources,tests/bench/workloads)
WORKLOAD_OBJECTS := $(call objects,$(WORKLOAD_SOURCES))
BENCH_PEERS := $(BENCH)/boehm $(if $(shell command -v $(DOTNET)),$(BENCH)/Workloads.dll) \
	$(if $(shell command -v javac),$(BENCH)/Workloads.class)
COMPARE = DOTNET='$(DOTNET)' tests/bench/compare --build $(BUILD)

$(BUILD)/obj/boehm/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(COMPILE) -DSHIM_BACKEND='"tests/bench/backend_boehm.h"' -c $< -o $@

BOEHM_WORKLOAD_OBJECTS := $(call objects,$(addprefix boehm/,$(WORKLOAD_SOURCES)))
BALLAST := $(call objects,tests/bench/cases/globals.c)

$(BENCH)/tenure: $(WORKLOAD_OBJECTS) $(BUILD)/libtenure.a
$(BENCH)/tenure-globals: $(WORKLOAD_OBJECTS) $(BALLAST) $(BUILD)/libtenure.a
$(BENCH)/tenure-shared: $(WORKLOAD_OBJECTS) $(BUILD)/libtenure.so
$(BENCH)/tenure-shared: BENCH_LIBS = -Wl,-rpath,$(abspath $(BUILD))
$(BENCH)/boehm: $(BOEHM_WORKLOAD_OBJECTS)
$(BENCH)/boehm-globals: $(BOEHM_WORKLOAD_OBJECTS) $(BALLAST)
$(BENCH)/boehm $(BENCH)/boehm-globals: BENCH_LIBS = -lgc

$(addprefix $(BENCH)/,tenure tenure-globals tenure-shared boehm boehm-globals):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(BENCH_LIBS) -pthread -o $@

$(BENCH)/Workloads.dll: $(wildcard tests/bench/dotnet/*.cs)
	@mkdir -p $(@D)
	DOTNET='$(DOTNET)' tests/compile-csharp $@ $^

$(BENCH)/Workloads.class: tests/bench/java/Workloads.java
	javac -d $(@D) $<

BENCHES += bench-collector bench-untuned bench-cases
.PHONY: bench-collector bench-untuned bench-cases
bench-collector: $(BENCH)/tenure $(BENCH_PEERS)
	$(COMPARE) $(ARGS)

bench-untuned: $(BENCH)/tenure $(BENCH_PEERS)
	$(COMPARE) --workloads untuned --peers tenure,dotnet,boehm $(ARGS)

bench-cases: $(addprefix $(BENCH)/,tenure tenure-shared tenure-globals boehm-globals) $(BENCH_PEERS)
	$(COMPARE) --workloads cases --peers tenure,dotnet,boehm $(ARGS)
	$(COMPARE) --workloads trees,churn,splay --peers tenure,tenure-shared,tenure-globals,boehm-globals $(ARGS)

$(addprefix $(BENCH)/,calls young_pause limits): $(BENCH)/%: $(BUILD)/obj/tests/bench/cases/%.o $(BUILD)/libtenure.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

BENCHES += bench-young-pause bench-calls bench-limits
.PHONY: bench-young-pause bench-calls bench-limits
bench-young-pause: $(BENCH)/young_pause
	$<

bench-calls: $(BENCH)/calls
	$<

bench-limits: $(BENCH)/limits
	$<
