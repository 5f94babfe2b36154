# Slow checks for before a release; tests/e2e/test_install.c has the quick ones.
.PHONY: check-releases check-fresh-machine
check-releases check-fresh-machine:
	@tests/packaging/$@ $(SUITE)
