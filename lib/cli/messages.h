/* All that a tool says on standard error: errors, warnings and progress. Each message is one line
 * and one write, so that the stages of a pipeline never interleave their text. */
#ifndef TP_CLI_MESSAGES_H
#define TP_CLI_MESSAGES_H

#include "base/source.h"
#include "stream/header.h"

/* "TOOL: FILE: byte N: CAUSE" */
void tp_print_error(const char *tool, const struct tp_error *err);

/* "TOOL: FILE: LABEL: MESSAGE". `file` may be "". */
void tp_print_warning(const char *tool, const char *file, const char *label,
                      const struct tp_loss_counter *counter);

/* Shows how far a source has been read, now and then, if standard error is a terminal. */
void tp_show_progress(const char *tool, const struct tp_source *source);
void tp_clear_progress(void);

/* Tells whether `fd` and standard error are both on a terminal. */
bool tp_shares_terminal(int fd);

/* For text that is printable already. Unlike stdio, it waits for a non-blocking stderr. */
bool tp_print_to_stderr(const char *text);

#endif
