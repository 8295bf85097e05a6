/* One perf map, applied to a process. It has no times, so an address that it gives to several
 * functions is marked as contested. */
#ifndef TP_FILTERS_JIT_UNTIMED_H
#define TP_FILTERS_JIT_UNTIMED_H

#include "filters/jit/code.h"
#include "sources/jit/perf_map.h"

struct tp_untimed {
    struct tp_perf_map map;
    struct tp_code_book *book;
    struct tp_interner entries; /* the distinct ones, since runtimes repeat them */
    struct tp_tree listed;      /* as space->untimed, without what other maps say */
    TP_VEC(uint32_t) codes;     /* the code of each */
};

/* Takes over `source`. */
struct tp_untimed *tp_untimed_create(struct tp_code_book *book, struct tp_source *source);

/* Counts what is wrong with the end of the file. */
void tp_untimed_destroy(struct tp_untimed *untimed);

/* Adds the entries that have not been read yet to space->untimed. */
void tp_untimed_read(struct tp_untimed *untimed, struct tp_code_space *space, int32_t pid);

#endif
