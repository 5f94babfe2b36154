# `make gate` holds the two examples to the budgets beside this file. Those name only figures
# that repeat, so one run decides on any machine. A change that must allocate more raises its limit.
GATE := $(BUILD)/gate
SCHEME_PROGRAMS := gc/examples/scheme/programs

.PHONY: gate gate-scheme gate-doccache
gate: gate-scheme gate-doccache

# $(call gate,NAME,COMMAND)
define gate
	@mkdir -p $(GATE) && rm -f $(GATE)/$(1).db
	$(BUILD)/tenure record --transport shm -o $(GATE)/$(1).db -- $(2) >/dev/null
	$(BUILD)/tenure check $(GATE)/$(1).db --budget tests/gate/$(1).ini
endef

gate-scheme: $(BUILD)/tenure $(BUILD)/scheme
	$(call gate,scheme,$(BUILD)/scheme \
		$(SCHEME_PROGRAMS)/derive.scm -e '(main 7)' $(SCHEME_PROGRAMS)/sort.scm -e '(main 50000)' \
		$(SCHEME_PROGRAMS)/trees.scm -e '(main 15)' $(SCHEME_PROGRAMS)/words.scm -e '(main 20011)')

gate-doccache: $(BUILD)/tenure $(BUILD)/doccache $(GATE)/corpus
	$(call gate,doccache,env -C $(GATE) ../doccache --threads 1 --requests 20000 corpus)

# Documents that no edit to the repository changes; the last are large objects.
$(GATE)/corpus: tests/gate/gate.mk
	@rm -rf $@ && mkdir -p $@
	@for n in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do \
		seq -f 'line %g of a document' $$((n * n * 20)) >$@/$$n.txt; \
		echo "[$$(seq -s, -f '{"id": %g, "tags": ["a", "b"]}' $$((n * 10)))]" >$@/$$n.json; \
	done
