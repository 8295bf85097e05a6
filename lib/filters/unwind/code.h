/* Finds the unwind rule for a run-time address: process, mapping, binary or jitdump, rule. */
#ifndef TP_FILTERS_UNWIND_CODE_H
#define TP_FILTERS_UNWIND_CODE_H

#include "filters/jit/processes.h"
#include "filters/unwind/cfi.h"
#include "filters/unwind/walk.h"
#include "model/spaces.h"

/* Set `cache` and `book`, and zero the rest. */
struct tp_process_code {
    struct tp_cfi_cache *cache;
    struct tp_spaces spaces;

    /* The generated code of the selected process, as it is at the sample's time. */
    const struct tp_code_book *book;
    const struct tp_jit_process *generated;

    /* The files that lookups since tp_select_process() could not use, as ids in `missing_paths`.
     * An id can come more than once. */
    TP_VEC(uint32_t) missing;
    struct tp_interner missing_paths;

    /* The rest is private. */
    const struct tp_stream *stream;
    const struct tp_machine *machine;
    int32_t pid;
    uint64_t generation;
    TP_VEC(struct tp_mapped_code) mappings; /* by index in `spaces` */
    struct tp_recent_site *recent;
    struct tp_map generated_rules; /* by unwinding id and offset, to an index in `rules` plus 1 */
    TP_VEC(const struct tp_rule *) rules;
};

/* Says whose code the following lookups are in. Call it for each sample. */
void tp_select_process(struct tp_process_code *code, int32_t pid, const struct tp_stream *stream,
                       const struct tp_machine *machine);

/* While this number and the machine stay the same, a lookup gives the same answer, unless that
 * answer has `must_be_asked` set. */
uint64_t tp_code_version(const struct tp_process_code *code);

/* A walker's `find_code`, with a struct tp_process_code for its context. */
struct tp_code_site tp_find_process_code(void *context, uint64_t address);

void tp_process_code_deinit(struct tp_process_code *code);

#endif
