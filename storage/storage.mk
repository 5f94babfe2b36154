# Every .sql and .css file of the tool is built into it; storage/embedded.h finds them by path.
EMBEDDED_FILES := $(sort $(shell find storage tui cli -name '*.sql' -o -name '*.css' 2>/dev/null))

$(BUILD)/embedded.inc: $(EMBEDDED_FILES) $(sort $(dir $(EMBEDDED_FILES)))
	@mkdir -p $(@D)
	@for f in $(EMBEDDED_FILES); do \
		echo "{ \"$$f\", \"\""; sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$f; echo "},"; \
	done > $@

$(BUILD)/obj/storage/embedded.o: $(BUILD)/embedded.inc
