# The document cache, and `make demo`, which watches it with every mistake switched on.
DOCCACHE_OBJECTS := $(call objects,$(call sources,gc/examples/doccache))
DEMO_HISTORY := $(BUILD)/demo.db

$(DOCCACHE_OBJECTS): OBJECT_FLAGS = $(SAFE_FLAGS)

all: $(BUILD)/doccache

$(BUILD)/doccache: $(DOCCACHE_OBJECTS) $(BUILD)/libtenure.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -ljansson -pthread -o $@

# The leak is real, so the demo ends by itself: in five minutes, or with no terminal in seconds.
.PHONY: demo
demo: $(BUILD)/tenure $(BUILD)/doccache
	@rm -f $(DEMO_HISTORY) $(DEMO_HISTORY)-wal $(DEMO_HISTORY)-shm
	@if [ -t 0 ] && [ -t 1 ] && tput cup 0 0 >/dev/null 2>&1; \
	then once= seconds=300; else once=--once seconds=4; fi; \
	$(BUILD)/tenure top $$once -o $(DEMO_HISTORY) -- \
		$(BUILD)/doccache --seconds $$seconds --leak --fragment --backlog --cards
	@echo "The history is in $(DEMO_HISTORY). Next: $(BUILD)/tenure report $(DEMO_HISTORY)"
