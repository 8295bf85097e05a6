# Pattern rules that make NAME.OUTPUT from NAME.SOURCE with tracepipe:
#
#     include tracepipe.mk
#     all: startup.html server.folded            # from startup.trace and server.data
#     server.folded: TRACEPIPE_FLAGS += --symfs=binaries
#
# TRACEPIPE        the command
# TRACEPIPE_FLAGS  its options, as shell text
# TRACEPIPE_RUN    a recipe for rules of your own, which adds all prerequisites together:
#                      night.html: $(RUNS) ; $(TRACEPIPE_RUN)

TRACEPIPE ?= tracepipe
TRACEPIPE_FLAGS ?=

# Only ever read. Each may also be compressed.
TRACEPIPE_SOURCES ?= trace data perfetto-trace jsonl

# Read and written, the richest first. Each is made only from those before it, so the rules have no
# cycle, and no profile is ever overwritten with a poorer copy that was made from it.
tracepipe_both := pftrace tps pb.gz pprof folded

# Only ever written.
tracepipe_outputs := html svg txt csv json db sqlite firefox.json.gz

# These need the branches that only perf.data holds.
tracepipe_branch_outputs := autofdo bolt

tracepipe_quote = '$(subst ','\'',$1)'
tracepipe_command = $(TRACEPIPE) $(TRACEPIPE_FLAGS) --output=$(call tracepipe_quote,$@) --
TRACEPIPE_RUN = $(tracepipe_command) $(foreach input,$^,$(call tracepipe_quote,$(input)))

# $(call tracepipe_rules,OUTPUTS,SOURCES). Where several sources exist, Make takes the first.
define tracepipe_rule
%.$1: %.$2
	$$(tracepipe_command) $$(call tracepipe_quote,$$<)
endef
tracepipe_rules = $(foreach to,$1,$(foreach from,$2,$(eval $(call tracepipe_rule,$(to),$(from)))))
tracepipe_or_compressed = $(foreach suffix,$1,$(suffix) $(suffix).gz $(suffix).zst)

tracepipe_readable := $(call tracepipe_or_compressed,$(TRACEPIPE_SOURCES))
$(call tracepipe_rules,$(tracepipe_branch_outputs),$(call tracepipe_or_compressed,data))
$(foreach next,$(tracepipe_both), \
    $(call tracepipe_rules,$(next),$(tracepipe_readable)) \
    $(eval tracepipe_readable += $(call tracepipe_or_compressed,$(next))))
$(call tracepipe_rules,$(tracepipe_outputs),$(tracepipe_readable))
