$(BUILD)/tests/unit/gc/%: private override LDFLAGS += \
	-Wl,--wrap=work_gang_active,--wrap=work_yield_to_gang
$(BUILD)/tests/unit/gc/test_faults: private override LDFLAGS += \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=pthread_create
$(BUILD)/tests/unit/gc/test_handshake: private override LDFLAGS += -Wl,--wrap=setsockopt
$(BUILD)/tests/unit/gc/test_attach: private override LDFLAGS += \
	-Wl,--wrap=shared_look,--wrap=emit_record

# Sources that test_embedding builds with macros of its own.
$(BUILD)/obj/tests/embedding/places.o: override CPPFLAGS += -DPLACE=place

# The collector's tests and a short stress run, cross-built and emulated. It needs
# gcc-aarch64-linux-gnu, qemu-user, and libcmocka-dev:arm64 installed or unpacked in AARCH64_LIBS.
AARCH64_LIBS ?= /usr/lib/aarch64-linux-gnu
AARCH64 := $(BUILD)/aarch64
AARCH64_TESTS = $(filter $(AARCH64)/tests/unit/gc/%,$(TEST_MAINS:%.c=$(AARCH64)/%))
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(AARCH64_LIBS)

# sys/sdt.h is the same for both machines, but Debian files it under the host's.
# The emulator keeps a record of each reserved page, so the tests get a small heap.
.PHONY: test-aarch64
test-aarch64:
	$(MAKE) BUILD=$(AARCH64) CC=aarch64-linux-gnu-gcc LDFLAGS=-L$(AARCH64_LIBS) TOOL_CFLAGS= \
		CPPFLAGS='-DEMULATED=1 -idirafter /usr/include/$(shell $(CC) -print-multiarch)' \
		$(AARCH64_TESTS) $(AARCH64)/tests/stress/stress
	@failed=; for test in $(AARCH64_TESTS); do TENURE_HEAP_LIMIT=1G $(QEMU) $$test || failed="$$failed $$test"; done; \
		[ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }
	for page_bytes in 4096 65536; do STRESS_SECONDS=20 STRESS_PERCENT=10 \
		$(QEMU) -p $$page_bytes $(AARCH64)/tests/stress/stress || exit; done
