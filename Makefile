# make            builds the tools into build/bin, and installs nothing
# make demo       installs what is missing, builds, and draws a flame graph (of TRACE=file, if given)
# make check      runs the unit tests and the quick bats files, which add only bats and cmocka to the build
# make test       installs what is missing and runs all tests (SANITIZE=1: under ASan and UBSan)
# make test-arm64 builds for arm64, and tests the formats under qemu (TESTS=files picks others)
# make test-install tests the package, the archives, a clone, and a build with newer libraries
# make fuzz       fuzzes each parser for ten minutes (or FUZZ_SECONDS; ONLY=art picks one)
# make fuzz-check gives each fuzz target a short pass that is always the same
# make lint       checks the format and style of all code
# make bench      measures speed and memory beside peers (ONLY=art picks one benchmark)
# make bench-docs copies the latest results of each benchmark into docs/performance.md
# make docs       rewrites docs/records.md from schemas/
# make install    installs under PREFIX, which is /usr/local, and DESTDIR; make uninstall undoes it
# make dist       writes a source archive into build
# make deb        writes a Debian package into build
# make static     writes an archive of tools that need nothing installed (static-arm64: for arm64)

VERSION := 0.2.0

ifdef FUZZ
BUILD ?= build/fuzz
CC := clang
CFLAGS ?= -O1 -g -fno-omit-frame-pointer
SANITIZER_FLAGS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-DTP_FUZZING=1 -Werror=incompatible-function-pointer-types
else ifdef SANITIZE
BUILD ?= build/sanitize
CFLAGS ?= -O1 -g -fno-omit-frame-pointer
SANITIZER_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all
endif
BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= python3
PREFIX ?= /usr/local
OBJCOPY ?= objcopy

# Newer releases of protobuf-c have only a plugin for protoc.
PROTOC ?= $(shell command -v protoc-c >/dev/null && echo protoc-c || echo protoc)
GENERATED := $(BUILD)/generated

# Goals that install packages first run the build in a second make, which then sees them.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

MSGPACK := $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
LIBRARIES := $(MSGPACK) zlib libdeflate libzstd liblzma yajl libdw libelf inih libprotobuf-c sqlite3
HEADERS_ONLY := libxxhash libdebuginfod
LIBRARY_CFLAGS := $(shell pkg-config --cflags $(LIBRARIES) $(HEADERS_ONLY) 2>/dev/null)
LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -liberty -lm

SOURCE_FLAGS := -std=c11 -D_DEFAULT_SOURCE -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 \
	-DTP_VERSION='"$(VERSION)"' -Ilib -I$(GENERATED) $(LIBRARY_CFLAGS) \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS) -MMD -MP -c $< -o $@

# Every program is offered every library, and --as-needed keeps only those that it uses.
LINK = $(CC) $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS) -Wl,--as-needed $^ $(LIBRARY_LIBS) $(LDLIBS) -o $@

SCHEMAS := $(wildcard schemas/*.toml)
PROTOS := $(wildcard schemas/*.proto)
LIBRARY_FILES := $(wildcard lib/*/*.* lib/*/*/*.*)
LIBRARY_SOURCES := $(filter %.c,$(LIBRARY_FILES))
UNIT_TEST_SOURCES := $(wildcard tests/*/*_test.c tests/*/*/*_test.c)
PAGE := sinks/flame/page
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard lib/$(PAGE)/*.js))) lib/$(PAGE)/main.js
ASSETS := $(filter %.sql,$(LIBRARY_FILES)) $(addprefix lib/$(PAGE)/,page.css page.html joined.js)
DESCRIPTORS := $(sort $(wildcard lib/catalog/*.c lib/*/*/descriptor.c))
GENERATED_SOURCES := $(GENERATED)/stream/records.c $(GENERATED)/catalog/entries.c \
	$(PROTOS:%.proto=$(GENERATED)/%.pb-c.c)
GENERATED_HEADERS := $(GENERATED)/stream/kinds.h $(GENERATED)/each_tool.h $(GENERATED_SOURCES:.c=.h) \
	$(ASSETS:lib/%=$(GENERATED)/%.inc)

LIBRARY := $(BUILD)/libtracepipe.a
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(LIBRARY_SOURCES)) \
	$(GENERATED_SOURCES:.c=.o)
TOOLS := $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_TEST_SOURCES))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,$(BUILD)/targets/%,$(wildcard tests/fuzz/*.c))

.PHONY: all demo check test test-arm64 test-programs unit-tests node-packages lint tidy bench bench-docs docs install uninstall dist deb clean
.PHONY: fuzz fuzz-check fuzz-targets static static-arm64 test-install
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: $(TOOLS)

$(BUILD)/packages.ok: scripts/packages.txt
	@scripts/packages.sh check
	@mkdir -p $(@D) && touch $@

# Generated code

$(GENERATED)/stream/kinds.h $(GENERATED)/stream/records.h $(GENERATED)/stream/records.c: \
		$(SCHEMAS) $(wildcard scripts/schema/*.py) | $(BUILD)/packages.ok
	@mkdir -p $(@D)
	$(PYTHON) -B scripts/schema/generate.py schemas $(@F) >$@

# The layers are prerequisites so that a removed folder is noticed. An unchanged list keeps its
# time, so that editing a descriptor does not rebuild every tool.
$(GENERATED)/catalog/entries.h $(GENERATED)/catalog/entries.c: \
		scripts/catalog.sh $(DESCRIPTORS) lib/sources lib/filters lib/sinks
	@mkdir -p $(@D)
	@scripts/catalog.sh $(@F) $(DESCRIPTORS) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: %.proto | $(BUILD)/packages.ok
	@mkdir -p $(@D)
	$(PROTOC) --c_out=$(GENERATED) $<

$(GENERATED)/each_tool.h: tools
	@mkdir -p $(@D)
	@printf 'TOOL("%s", %s_main)\n' $(foreach tool,$(notdir $(TOOLS)),$(tool) $(subst -,_,$(tool))) >$@

# An asset becomes the body of an array initialiser, which ends in a NUL.
AS_INITIALISER = { od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'; echo 0; }
$(GENERATED)/%.inc: lib/%
	@mkdir -p $(@D)
	$(AS_INITIALISER) <$< >$@

# The page's modules become one, without their imports, each of which is one line.
$(GENERATED)/$(PAGE)/joined.js.inc: $(PAGE_MODULES)
	@mkdir -p $(@D)
	sed -e '/^import /d' -e 's/^export //' $^ | $(AS_INITIALISER) >$@

docs:
	$(PYTHON) -B scripts/schema/generate.py schemas records.md >docs/records.md

# Compiling and linking

$(BUILD)/objects/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

$(GENERATED)/%.o: $(GENERATED)/%.c | $(GENERATED_HEADERS)
	$(COMPILE)

# This is the object that holds VERSION.
$(BUILD)/objects/lib/cli/command_line.o: Makefile

$(LIBRARY): $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/objects/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(UNIT_TESTS): LDLIBS += -lcmocka
$(BUILD)/tests/programs/opencsd-list: LDLIBS += -lopencsd_c_api
$(BUILD)/tests/%: $(BUILD)/objects/tests/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

# The static executable holds every tool, and is linked from the objects of the ordinary build.
$(BUILD)/static/%.o: $(BUILD)/objects/tools/%.o
	@mkdir -p $(@D)
	$(OBJCOPY) --redefine-sym main=$(subst -,_,$*)_main $< $@

# yajl's static library has a name of its own. Only a part of libdw that no tool calls needs bzip2.
STATIC_LIBS = $(patsubst -lyajl,-lyajl_s,\
	$(filter-out -lbz2,$(shell pkg-config --static --libs $(LIBRARIES)))) -liberty -lm

$(BUILD)/static/tracepipe: $(BUILD)/objects/tools/static/main.o \
		$(TOOLS:$(BUILD)/bin/%=$(BUILD)/static/%.o) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -s -Wl,--gc-sections,--wrap=dlopen,--wrap=dlerror \
		-Wl,-Map=$@.map $^ $(STATIC_LIBS) $(LDLIBS) -o $@

ifdef FUZZ
$(BUILD)/objects/lib/%.o $(BUILD)/objects/mains/%.o: \
	SANITIZER_FLAGS += -include tests/fuzz/harness/statics.h
endif

# A fuzz target may call a tool's main, which is renamed for that: art_tokenize_main.
$(BUILD)/objects/mains/%.o: tools/%.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -Dmain=$(subst -,_,$*)_main -Wno-missing-prototypes

$(BUILD)/libharness.a: $(TOOLS:$(BUILD)/bin/%=$(BUILD)/objects/mains/%.o) \
		$(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard tests/fuzz/harness/*.c))
	@rm -f $@
	$(AR) qcs $@ $^

# Some tables hash addresses, so with fixed ones a seeded run repeats itself.
$(BUILD)/targets/%: $(BUILD)/objects/tests/fuzz/%.o $(BUILD)/libharness.a $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -no-pie

-include $(shell find $(BUILD)/objects $(GENERATED) -name '*.d' 2>/dev/null)

# Goals for people

demo:
	@scripts/packages.sh install build
	@$(MAKE) $(SUBMAKE_FLAGS) -s all
	@scripts/demo.sh $(BUILD) "$$TRACE"

# What drives Chromium in the tests, and checks the JavaScript. npm writes the hidden file last.
node-packages: tests/browser/node_modules/.package-lock.json
tests/browser/node_modules/.package-lock.json: tests/browser/package-lock.json
	cd tests/browser && npm ci --loglevel=error

unit-tests: $(UNIT_TESTS)
test-programs: all unit-tests $(TEST_PROGRAMS)

# The fuzz targets are only compiled, so that a change which breaks one shows at once.
check:
	@scripts/packages.sh install build check
	@$(MAKE) $(SUBMAKE_FLAGS) -s all unit-tests $(BUILD)/tests/programs/trickle \
		$(FUZZ_TARGETS:$(BUILD)/targets/%=$(BUILD)/objects/tests/fuzz/%.o)
	@scripts/test.sh $(BUILD) --quick

test:
	@scripts/packages.sh install build check test
	@$(MAKE) $(SUBMAKE_FLAGS) -s test-programs node-packages
	@scripts/test.sh $(BUILD)

ARM64 := $(BUILD)/arm64
SYSROOT := $(ARM64)/sysroot

$(ARM64)/sysroot.ok: scripts/sysroot.sh scripts/packages.txt
	@scripts/sysroot.sh arm64 $(SYSROOT)
	@touch $@

ARM64_SETTINGS = BUILD=$(ARM64) CC="aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)" \
	AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy CFLAGS="$(filter-out -g,$(CFLAGS))"
ARM64_ENVIRONMENT = PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig

ifeq ($(shell uname -m),aarch64)
static-arm64: static

test-arm64:
	@mkdir -p $(ARM64)
	@echo "ok # skip this host is arm64, so make test covers it" | tee $(ARM64)/test.tap
else
test-arm64:
	@rm -f $(ARM64)/test.tap
	@scripts/packages.sh install build check test
	@$(MAKE) $(SUBMAKE_FLAGS) -s $(TEST_PROGRAMS) $(ARM64)/sysroot.ok
	@$(ARM64_ENVIRONMENT) $(MAKE) $(SUBMAKE_FLAGS) -s all unit-tests $(ARM64_SETTINGS)
	@scripts/test-arm64.sh $(BUILD) $(ARM64) $(SYSROOT) $(TESTS)

# The native tools are built too, since the man pages are made by running them.
static-arm64:
	@scripts/packages.sh install build arm64
	@$(MAKE) $(SUBMAKE_FLAGS) -s all $(ARM64)/sysroot.ok
	@$(ARM64_ENVIRONMENT) $(MAKE) $(SUBMAKE_FLAGS) -s $(ARM64)/static/tracepipe $(ARM64_SETTINGS)
	@scripts/package/static.sh $(BUILD) $(VERSION) aarch64 $(ARM64)/static/tracepipe $(SYSROOT)
endif

test-install:
	@rm -f $(BUILD)/install.tap
	@scripts/packages.sh install build check test
	@$(MAKE) $(SUBMAKE_FLAGS) -s static
	@$(MAKE) $(SUBMAKE_FLAGS) -s static-arm64
	@TEST_REPORT=install.tap scripts/test.sh $(BUILD) tests/distribution/*.bats

FUZZ_SECONDS ?= 600
fuzz: FUZZ_OPTIONS = --seconds $(FUZZ_SECONDS)
fuzz fuzz-check:
	@rm -f $(BUILD)/fuzz/test.tap
	@scripts/packages.sh install build check test fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) -s all
	@$(MAKE) $(SUBMAKE_FLAGS) -s FUZZ=1 BUILD=$(BUILD)/fuzz fuzz-targets
	@PYTHONPATH=tests $(PYTHON) -B scripts/fuzz/run.py $(FUZZ_OPTIONS) $(BUILD) $(ONLY)

fuzz-targets: $(FUZZ_TARGETS)

bench:
	@scripts/packages.sh install build check test bench
	@$(MAKE) $(SUBMAKE_FLAGS) -s test-programs node-packages
	@$(PYTHON) -B scripts/bench/run.py $(BUILD) $(ONLY)

bench-docs:
	@$(PYTHON) -B scripts/bench/page.py $(BUILD) docs

lint:
	@scripts/packages.sh install build check test fuzz lint
	@$(MAKE) $(SUBMAKE_FLAGS) -s -k tidy node-packages
	@scripts/lint.sh

# One stamp for each file, so that only what has changed is checked again.
TIDY_SOURCES ?= $(LIBRARY_SOURCES) $(UNIT_TEST_SOURCES) \
	$(wildcard tools/*.c tools/*/*.c tests/programs/*.c tests/fuzz/*.c tests/fuzz/harness/*.c)
tidy: $(TIDY_SOURCES:%.c=$(BUILD)/tidy/%.ok) $(BUILD)/tidy/generated.ok

# clang-tidy fails on clang's own warnings too. Generated code gets only that check.
$(BUILD)/tidy/generated.ok: $(GENERATED_SOURCES) | $(GENERATED_HEADERS)
	clang $(SOURCE_FLAGS) -Werror -fsyntax-only $^
	@mkdir -p $(@D) && touch $@

$(BUILD)/tidy/%.ok: %.c $(BUILD)/objects/%.o .clang-tidy
	$(CC) $(SOURCE_FLAGS) -Werror -fsyntax-only $<
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

# Installing and packing. Folders travel in the environment, where they need no quoting.

install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	@scripts/package/install.sh install $(BUILD) $(VERSION)

uninstall:
	@scripts/package/install.sh uninstall

dist:
	@scripts/package/dist.sh $(BUILD) $(VERSION)

deb: all
	@scripts/package/deb.sh $(BUILD) $(VERSION)

static: all $(BUILD)/static/tracepipe
	@scripts/package/static.sh $(BUILD) $(VERSION) $(shell uname -m) $(BUILD)/static/tracepipe /

clean:
	rm -rf build
