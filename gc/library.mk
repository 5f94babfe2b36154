# libtenure. It needs a C compiler and sys/sdt.h, nothing else.
LIB_OBJECTS := $(call objects,$(filter-out gc/examples/% gc/trace/decode.c,$(call sources,gc)))
SONAME := libtenure.so.$(firstword $(subst ., ,$(VERSION)))

# The library holds no object by a derived pointer while it can be stopped, so it
# takes the marker without the flags that slow loops down.
$(LIB_OBJECTS): OBJECT_FLAGS = $(filter -D%,$(SAFE_FLAGS)) -fPIC -fvisibility=hidden \
	-ftls-model=initial-exec -fno-strict-aliasing -fno-lto \
	$(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),-mpopcnt)

.PHONY: lib
all: lib
lib: $(BUILD)/libtenure.a $(BUILD)/libtenure.so

# One object with only the tn_ names left global, so that none clashes with a program's.
# The probes' base stays weak, since a program with probes of its own must share it.
$(BUILD)/libtenure.a: $(LIB_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/tenure.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/tenure.o
	$(OBJCOPY) --globalize-symbol=_.stapsdt.base $(BUILD)/obj/tenure.o
	$(OBJCOPY) --weaken-symbol=_.stapsdt.base $(BUILD)/obj/tenure.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/tenure.o

$(BUILD)/libtenure.so: $(LIB_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,now,-z,nodelete $^ -pthread -o $@
	ln -sf libtenure.so $(BUILD)/$(SONAME)
