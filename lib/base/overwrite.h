/* Keeps an output from replacing a file that a trace refers to, such as a snapshot's buffer, a
 * jitdump or a binary. The command line does not show those, so they are known only once they are
 * opened. */
#ifndef TP_BASE_OVERWRITE_H
#define TP_BASE_OVERWRITE_H

#include <sys/stat.h>

#include "base/error.h"

#define TP_OUTPUT_IS_INPUT_TEXT "the output is also an input; name another file"

/* Notes a file that this process or a child is going to replace. The note is in the environment,
 * so the processes that this one starts have it too. */
void tp_announce_replaced_path(const char *path);

void tp_note_read_file(const char *path, const struct stat *file);

/* Fails if a file that was read is one that is going to be replaced. */
TP_MUST_USE bool tp_check_nothing_read_is_replaced(struct tp_error *err);

#endif
