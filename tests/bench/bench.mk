# `make bench` runs each target in BENCHES, one at a time so that none disturbs another.
# The list is read in the recipe, by when every .mk file has added to it.
.PHONY: bench
bench:
	@failed=; for target in $(BENCHES); do \
		printf '\n== %s\n' $$target; \
		$(MAKE) --no-print-directory -s $$target || failed="$$failed $$target"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }
