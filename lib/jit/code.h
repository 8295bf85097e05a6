/* The JIT code that is alive in each process, and the rows that say so: `jit_code`, `jit_deletion`,
 * `jit_move` and `jit_cache`. Code is kept apart from mappings, which can come and go around it. */
#ifndef TP_JIT_CODE_H
#define TP_JIT_CODE_H

#include "base/forest.h"
#include "jit/names.h"

enum tp_memory { TP_MEMORY_UNKNOWN, TP_MEMORY_FILE, TP_MEMORY_ANONYMOUS_CODE };

/* What a fork inherits. Zeroed is empty. */
struct tp_code_space {
    struct tp_tree code;     /* ids of the code that was loaded at a known time */
    struct tp_tree untimed;  /* ids of the entries of a perf map */
    struct tp_tree caches;   /* 1 inside a cache */
    struct tp_tree memory;   /* enum tp_memory */
    struct tp_tree backings; /* a number that tells one mapped file from another */
    const char *cache_name;  /* once set, all anonymous code is in a cache of this name */
};

/* Set the first three and zero the rest. */
struct tp_code_book {
    struct tp_stream *stream;
    bool show_tiers;
    bool keep_code;

    int64_t now;          /* the stream's time, which state rows must not go back from */
    bool has_rough_times; /* some dump's clock has no exact relation to the stream's */
    struct tp_forest forest;
    struct tp_jit_names names;
};

/* A load or move, once its code has been defined. */
struct tp_code_step {
    int64_t ts;
    uint64_t start;
    uint64_t size;      /* of a load */
    uint64_t old_start; /* of a move */
    uint32_t code;      /* 0 for a move */
};

/* Writes a load's `jit_code` row. The step can be taken later. */
struct tp_code_step tp_plan_step(struct tp_code_book *book, struct tp_code_change change);

/* Evicts, whole, the code that the step overlaps. */
void tp_take_step(struct tp_code_book *book, struct tp_code_space *space,
                  const struct tp_code_step *step);

/* Declares the parts of a range that are in no cache yet. */
void tp_add_cache(struct tp_code_book *book, struct tp_code_space *space,
                  struct tp_jit_cache cache);

/* Makes a cache of the process's anonymous executable memory, now and from now on. */
void tp_cache_anonymous_code(struct tp_code_book *book, struct tp_code_space *space, int32_t pid,
                             const char *name);

/* No runtime logs that it has freed code, but a file that takes the place of other memory shows it.
 * The first tells whether a mapping does that, and the second evicts the code that was there. Call
 * them before tp_note_mapping(). */
bool tp_replaces_memory(const struct tp_code_book *book, const struct tp_code_space *space,
                        const struct tp_mmap *mmap);
void tp_evict_replaced(struct tp_code_book *book, struct tp_code_space *space,
                       const struct tp_mmap *mmap);

/* Notes what kind of memory a user mapping is, and returns that. */
enum tp_memory tp_note_mapping(struct tp_code_book *book, struct tp_code_space *space,
                               const struct tp_mmap *mmap);

/* Makes `space` a copy of `parent`, or empty if that is NULL. */
void tp_restart_space(struct tp_code_book *book, struct tp_code_space *space,
                      struct tp_code_space *parent);

void tp_code_book_deinit(struct tp_code_book *book);

#endif
