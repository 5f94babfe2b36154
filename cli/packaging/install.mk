# `make install` and `uninstall`, under DESTDIR and PREFIX. `make install-lib` is the library alone.
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
override DOCDIR = $(DATADIR)/doc/tenure
COMPLETION = $(DATADIR)/bash-completion/completions/tenure
# Programs find the library wherever it is put; /usr needs no help.
RPATH ?= $(if $(filter /usr /usr/,$(PREFIX)),,-Wl,-rpath,$${libdir})

# Link-time optimisation makes code after the compiler has gone, so the linker needs the flag
# too. GNU ld refuses an option for a plug-in that is not loaded; -flto makes clang load it.
SAFE_LINK_FLAGS_gcc := -fno-ivopts
SAFE_LINK_FLAGS_clang := -flto -Wl,-plugin-opt=-disable-lsr

PC_NAMES := tenure.pc tenure-clang.pc
DOCUMENTS = $(wildcard *.md) $(shell find docs -type f)
SHARED_NAME := libtenure.so.$(VERSION)

# $(call pc_text,NAME.pc,prefix,libdir,includedir) prints a pkg-config file.
pc_compiler = $(if $(findstring clang,$(1)),clang,gcc)
pc_path = $(shell printf %s '$(1)' | sed 's/[ \#]/\\&/g; s/[\\&|]/\\&/g')
pc_text = sed -e 's|@NAME@|$(basename $(1))|; s|@VERSION@|$(VERSION)|; s|@COMPILER@|$(pc_compiler)|' \
	-e 's|@PREFIX@|$(call pc_path,$(2))|; s|@LIBDIR@|$(call pc_path,$(3))|' \
	-e 's|@INCLUDEDIR@|$(call pc_path,$(4))|; s|@RPATH@|$(RPATH)|' \
	-e 's|@SAFE_FLAGS@|$(SAFE_FLAGS_$(pc_compiler))|' \
	-e 's|@SAFE_LINK_FLAGS@|$(SAFE_LINK_FLAGS_$(pc_compiler))|' gc/tenure.pc.in

# With PKG_CONFIG_PATH=build, a program builds against the tree with nothing installed.
lib: $(addprefix $(BUILD)/,$(PC_NAMES))
$(BUILD)/%.pc: override RPATH = -Wl,-rpath,$${libdir}
$(BUILD)/%.pc: gc/tenure.pc.in gc/tenure.h cli/packaging/install.mk Makefile
	@mkdir -p $(@D)
	@$(call pc_text,$(@F),$(CURDIR),$(abspath $(BUILD)),$(CURDIR)/gc) > $@

.PHONY: install install-lib install-tool uninstall absolute-prefix
install: install-lib install-tool

absolute-prefix:
	@case '$(PREFIX)' in /*) ;; *) echo "PREFIX must start with /, but is '$(PREFIX)'" >&2; exit 1; esac

install-lib: absolute-prefix lib
	install -Dm644 gc/tenure.h '$(DESTDIR)$(INCLUDEDIR)/tenure.h'
	install -Dm644 $(BUILD)/libtenure.a '$(DESTDIR)$(LIBDIR)/libtenure.a'
	install -Dm644 $(BUILD)/libtenure.so '$(DESTDIR)$(LIBDIR)/$(SHARED_NAME)'
	ln -sf $(SHARED_NAME) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libtenure.so'
	@$(foreach name,$(PC_NAMES),$(call pc_text,$(name),$(PREFIX),$(LIBDIR),$(INCLUDEDIR)) | \
		install -Dm644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/$(name)' &&) true

all: $(BUILD)/man/tenure.1
$(BUILD)/man/tenure.1: $(BUILD)/tenure gc/tenure.h cli/packaging/make-manual $(wildcard cli/packaging/*.in)
	cli/packaging/make-manual $(BUILD)/tenure $(@D)

install-tool: absolute-prefix $(BUILD)/tenure $(BUILD)/man/tenure.1
	install -Dm755 $(BUILD)/tenure '$(DESTDIR)$(BINDIR)/tenure'
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(BUILD)/man/*.1
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/man/man3' $(BUILD)/man/*.3
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/tenure' storage/export/prometheus-alerts.yml
	install -Dm644 cli/packaging/tenure.bash '$(DESTDIR)$(COMPLETION)'
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/tenure' storage/export/prometheus-alerts.yml
	@$(foreach file,$(DOCUMENTS),install -Dm644 $(file) '$(DESTDIR)$(DOCDIR)/$(file)' &&) true

uninstall: absolute-prefix
	rm -f '$(DESTDIR)$(BINDIR)/tenure' '$(DESTDIR)$(INCLUDEDIR)/tenure.h' '$(DESTDIR)$(COMPLETION)'
	rm -f $(foreach name,libtenure.a libtenure.so $(SONAME) $(SHARED_NAME) \
		$(addprefix pkgconfig/,$(PC_NAMES)),'$(DESTDIR)$(LIBDIR)/$(name)')
	rm -f $(foreach page,man1/tenure.1 man1/tenure-*.1 man3/tenure.3,'$(DESTDIR)$(DATADIR)/man/'$(page))
	rm -rf '$(DESTDIR)$(DOCDIR)' '$(DESTDIR)$(DATADIR)/tenure' '$(DESTDIR)$(DATADIR)/tenure'
