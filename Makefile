PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
CFLAGS ?= -O2
# Compiles the one helper that runs during `make install`; set it when CC is a cross compiler.
BUILD_CC ?= cc

# To keep builds with other flags apart: make BUILD=.build/other PROGRAM=.build/other/gpuinfo
BUILD ?= .build/default
PROGRAM ?= gpuinfo

REQUIRED = -std=c11 -D_DEFAULT_SOURCE -D_XOPEN_SOURCE=700 -D_DARWIN_C_SOURCE -D_FILE_OFFSET_BITS=64
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings \
	-Wcast-qual -Wvla -Wno-missing-field-initializers
COMPILE = $(CC) $(REQUIRED) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

VERSION := $(shell sed -n 's/.*GPUINFO_VERSION "\(.*\)"/\1/p' gpuinfo.h)
LIBRARY := $(sort $(filter-out src/cli/complete.c,$(wildcard src/*/*.c)))
OBJECTS := $(LIBRARY:%.c=$(BUILD)/%.o)
HEADERS := gpuinfo.h $(wildcard src/*/*.h)

all: $(PROGRAM)

$(PROGRAM): $(BUILD)/gpuinfo.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c $(HEADERS) $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Changes, and so rebuilds everything, when the compiler or a flag does.
$(BUILD)/flags: export FLAGS = $(COMPILE) $(LDFLAGS) $(LDLIBS)
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' "$$FLAGS" | cmp -s - $@ || printf '%s\n' "$$FLAGS" >$@

clean:
	rm -rf .build gpuinfo gpuinfo-static gpuinfo-*.tar.gz

.PHONY: all clean FORCE
