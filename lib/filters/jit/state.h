/* What is known of each process of a stream: its JIT code, and the files that describe it. */
#ifndef TP_FILTERS_JIT_STATE_H
#define TP_FILTERS_JIT_STATE_H

#include "filters/jit/feed.h"
#include "filters/jit/options.h"
#include "filters/jit/untimed.h"

struct tp_jit_process {
    int32_t pid;
    struct tp_code_space space;

    /* What tells its files from those of other runs. Each is 0 if unknown. */
    int32_t inner_pid;          /* as it saw itself */
    int64_t birth;              /* when it was forked, or ran its program */
    uint64_t last_file_address; /* where it last mapped a file */
    char *dump_path;            /* where its dump was found */
    char *other_run;            /* a file that was passed over */
    bool is_overwritten;        /* the dump at the recorded path is a later run's */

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
    bool has_exited;
    bool has_heir; /* during a sweep: a live process may write in its dump */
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
    struct tp_map inner_maps;    /* a given map's pid in its container, to the host's pid */
    struct tp_map pids;          /* to an index in `all`, plus 1 */
    TP_VEC(struct tp_jit_process *) all;
    TP_VEC(struct tp_feed *) unclaimed; /* dumps given by the user that no process has yet */
    size_t kept_by_sweep;               /* nodes, processes and codes */
    uint64_t changes_at_sweep;
    uint64_t process_changes;
};

#endif
