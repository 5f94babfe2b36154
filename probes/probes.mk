# The BPF program, which probes/usdt.c builds into the tool.
BPF_CC ?= clang
BPF_ARCH = $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)

$(BUILD)/usdt.bpf.o: probes/usdt.bpf.c probes/usdt_wire.h
	@mkdir -p $(@D)
	$(BPF_CC) -target bpf -O2 -g -Wall -Werror -fdebug-prefix-map=$(CURDIR)=. -I. \
		-D__TARGET_ARCH_$(BPF_ARCH) -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
		$(shell pkg-config --cflags libbpf) -c $< -o $@

$(BUILD)/obj/probes/usdt.o: $(BUILD)/usdt.bpf.o
