/* The processes of one stream, each with its code and the files that describe that code. */
#ifndef TP_FILTERS_JIT_PROCESSES_H
#define TP_FILTERS_JIT_PROCESSES_H

#include "filters/jit/feed.h"
#include "filters/jit/options.h"
#include "filters/jit/untimed.h"

struct tp_jit_process {
    int32_t pid;
    struct tp_code_space space;

    /* What tells its files from those of other runs. Each is 0 if unknown. */
    int32_t inner_pid;   /* as it saw itself */
    int64_t birth;       /* when it was forked, or ran its program */
    uint64_t landmark;   /* where it last mapped a file */
    char *dump_path;     /* where its dump was found */
    char *other_run;     /* a file that was passed over */
    bool is_overwritten; /* the dump at the recorded path is a later run's */

    TP_VEC(struct tp_feed *) feeds;
    struct tp_jit_process *dump_owner; /* an ancestor whose open dump it has inherited, or NULL */
    TP_VEC(char *) markers;            /* the paths of the dumps that it has mapped */
    TP_VEC(struct tp_untimed *) maps;  /* those that may still grow */
    bool has_map;
    bool has_broken_dump;
    bool has_used_given_maps;
    bool has_sought_map;
    bool has_missed_map;
    bool is_sampled;
    int64_t latest_sample;
    uint64_t round; /* when its files were last checked for growth */
};

/* Zero it before tp_jit_processes_init(). */
struct tp_jit_processes {
    struct tp_code_book book;
    const struct tp_jit_options *options;
    bool may_be_live;
    bool has_ended;
    uint64_t round; /* raise it when files may have grown */

    struct tp_losses unreported; /* with `for_unwinding` */
    struct tp_interner files;    /* mapped as code */
    TP_VEC(bool) are_images;     /* for each of those */
    struct tp_map inner_maps;    /* from the pid of a given map to the outer one */
    struct tp_map pids;          /* to an index in `all`, plus 1 */
    TP_VEC(struct tp_jit_process *) all;
    TP_VEC(struct tp_feed *) unclaimed; /* dumps given by the user that no process has yet */
};

/* Fails if a file that the user gave cannot be read. */
TP_MUST_USE bool tp_jit_processes_init(struct tp_jit_processes *processes, struct tp_stream *stream,
                                       const struct tp_jit_options *options, struct tp_error *err);
void tp_jit_processes_deinit(struct tp_jit_processes *processes);

/* Adds the process if it is new. The pointer lasts. */
struct tp_jit_process *tp_jit_process(struct tp_jit_processes *processes, int32_t pid);

/* Returns true if the mapping is a sign of JIT code: a dump, or code outside ELF files. */
bool tp_jit_note_mmap(struct tp_jit_processes *processes, const struct tp_mmap *mmap);
void tp_jit_note_process_change(struct tp_jit_processes *processes,
                                const struct tp_process_change *change);

/* Applies what the process's dumps hold up to `ts`, and tells how far the worst of them lags. */
enum tp_feed_lag tp_jit_advance(struct tp_jit_processes *processes, struct tp_jit_process *process,
                                int64_t ts);

/* Applies all that is left of every dump, and counts what was missing or unused. */
void tp_jit_processes_finish(struct tp_jit_processes *processes);

#endif
