/* Output that appears whole or not at all.
 *
 * A regular file is written under a temporary name beside its target and renamed by
 * tp_output_commit(). The temporary file goes when the process exits or dies of a catchable
 * signal. A symbolic link is followed; devices and FIFOs are written in place, and a name such as
 * /dev/stdout stands for that descriptor. */
#ifndef TP_BASE_OUTPUT_H
#define TP_BASE_OUTPUT_H

#include <stdio.h>

#include "base/error.h"
#include "base/limits.h"

/* A job with several outputs picks a temporary name for each, and gives it to the sink in this
 * variable. The sink's result waits under that name until the job commits them all. */
#define TP_STAGING_VARIABLE "TRACEPIPE_STAGING_FILE"

struct tp_descriptor {
    int fd;
    int write_errno; /* of the first write that failed, or 0 */
};

struct tp_output {
    FILE *file;
    struct tp_descriptor descriptor; /* `file` writes to it, and has no fileno() */
    char *name;                      /* as the user gave it, or "stdout" */
    char *temporary_path;            /* NULL when written in place */
    char *target_path;
    const char *staging_path; /* if set, committing renames the file to this, not to its target */
    struct tp_output *next_open;
    char buffer[64 * TP_KIB]; /* for `file`, which would otherwise write a page at a time */
};

/* A `path` of NULL or "-" is standard output. Returns NULL with *err set. */
struct tp_output *tp_output_open(const char *path, struct tp_error *err);

/* Returns the one name of the file that an output to `path` would make or replace, for the caller
 * to free. It is NULL for what is written in place, or cannot be written. */
char *tp_replaced_path(const char *path);

/* Both end the output and free it. Committing checks every write made through `file`. */
TP_MUST_USE bool tp_output_commit(struct tp_output *output, struct tp_error *err);
void tp_output_abandon(struct tp_output *output);

/* Removes the temporary files and dies of `signal_number`. Safe in a signal handler. */
_Noreturn void tp_die_of_signal(int signal_number);

#endif
