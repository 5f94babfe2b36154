# `make dist` and `make deb` leave a source tarball and a Debian package in build/.
TARBALL := $(BUILD)/tenure-$(VERSION).tar.gz
SOURCE_TOP = $(wildcard gc probes storage tui cli tests docs Makefile *.md .ci .clang-* .gitignore)

.PHONY: dist deb
dist:
	@mkdir -p $(BUILD)
	$(if $(wildcard .git),git ls-files -z,find $(SOURCE_TOP) -type f -print0) | \
		tar --null -T - --transform 's|^|tenure-$(VERSION)/|' --owner=0 --group=0 -czf $(TARBALL)
	@echo "Wrote $(TARBALL)"

deb: lib $(BUILD)/man/tenure.1
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR='$(abspath $(BUILD))/deb' PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	cli/packaging/make-deb $(BUILD)/deb $(VERSION) \
		$(BUILD)/tenure_$(VERSION)_$$(dpkg --print-architecture).deb
