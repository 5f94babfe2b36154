# Debian and Ubuntu packages. `make deps` installs what the build, the demo and the tests need;
# `make deps-dev` adds what lint, the sanitizers, fuzzing, the benchmarks and packaging need.
BUILD_PACKAGES := gcc libc6-dev clang pkg-config systemtap-sdt-dev libbpf-dev libelf-dev libdw-dev \
	libsqlite3-dev libncurses-dev libinih-dev libjansson-dev libmicrohttpd-dev libutf8proc-dev
TEST_PACKAGES := libcmocka-dev g++ libclang-rt-dev tmux procps python3 bash-completion
DEV_PACKAGES := clang-format clang-tidy gdb libgc-dev default-jdk-headless dpkg-dev git \
	bpftrace curl

PACKAGES := $(BUILD_PACKAGES) $(TEST_PACKAGES) $(if $(filter deps-dev,$(MAKECMDGOALS)),$(DEV_PACKAGES))

# This happens while the makefiles are read, and first, so that in `make -j deps demo`
# the rest of them find the compiler and libraries. `make -n` only shows the list.
ifneq ($(filter deps deps-dev,$(MAKECMDGOALS)),)
ifeq ($(findstring n,$(firstword -$(MAKEFLAGS))),)
$(shell cli/packaging/install-packages $(PACKAGES) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error the packages could not be installed)
endif
endif
endif

.PHONY: deps deps-dev
deps deps-dev:
	@: $(PACKAGES)
