# The tracing tests' program, linked in the other ways that its probes must survive.
SUBJECT := $(BUILD)/tests/e2e/programs/subject
SUBJECT_OBJECT := $(call objects,tests/e2e/programs/subject.c)

$(SUBJECT)-shared: $(SUBJECT_OBJECT) $(BUILD)/libtenure.so
$(SUBJECT)-shared: SUBJECT_FLAGS = -Wl,-rpath,$(abspath $(BUILD)),--enable-new-dtags
$(SUBJECT)-stripped: $(SUBJECT_OBJECT) $(BUILD)/libtenure.a
# The sanitizers' run-time libraries cannot be linked statically.
$(SUBJECT)-stripped: SUBJECT_FLAGS = -s -no-pie -Wl,--gc-sections,--eh-frame-hdr \
	$(if $(findstring sanitize,$(CFLAGS)),,-static)

$(SUBJECT)-shared $(SUBJECT)-stripped:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(SUBJECT_FLAGS) -pthread -o $@

test-needs: $(SUBJECT)-shared $(SUBJECT)-stripped

# Kills the program or its recorder at random, many more times than `make test` does.
.PHONY: stress-recording
stress-recording: all $(SUBJECT) $(BUILD)/tests/e2e/tracing/test_faults
	KILLS=200 $(BUILD)/tests/e2e/tracing/test_faults
