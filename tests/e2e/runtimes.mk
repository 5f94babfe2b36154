# The other runtimes' programs. Without a compiler there is none, and its tests say so.
DOTNET ?= dotnet
export DOTNET
RUNTIME_PROGRAMS := $(BUILD)/tests/e2e/runtimes

ifneq ($(shell command -v '$(DOTNET)'),)
test-needs: $(RUNTIME_PROGRAMS)/Observed.dll $(RUNTIME_PROGRAMS)/Troubled.dll
endif
ifneq ($(shell command -v javac),)
test-needs: $(RUNTIME_PROGRAMS)/Collects.class
endif

$(RUNTIME_PROGRAMS)/%.dll: tests/e2e/runtimes/%.cs tests/compile-csharp
	tests/compile-csharp $@ $<

$(RUNTIME_PROGRAMS)/%.class: tests/e2e/runtimes/%.java
	javac --release 11 -d $(@D) $<
