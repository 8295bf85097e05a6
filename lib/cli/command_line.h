/* What every tool does with its command line before any work: the options that all share, --help,
 * and wrong usage. */
#ifndef TP_CLI_COMMAND_LINE_H
#define TP_CLI_COMMAND_LINE_H

#include "cli/tool.h"

enum { TP_GO_ON = -1 }; /* in place of an exit status */

/* Parses a command line with the tool's options and `common` ones, which fill *run, and answers
 * --help, --version and wrong usage. Returns TP_GO_ON, or the status to exit with. Either way the
 * caller frees the items of run->inputs and run->side_inputs, and calls tp_release_options(). */
int tp_read_command_line(struct tp_run *run, const struct tp_option *common, int argc, char **argv);

/* Prints the error with a pointer to --help. Returns the status to exit with. */
int tp_fail_usage(const struct tp_tool *tool, struct tp_error *err);

/* For a run that only prints `text`, such as --help. Releases it, and returns the exit status. */
int tp_print_only(const struct tp_tool *tool, struct tp_buffer *text);

/* Fails if writing `output` would destroy one of the inputs or side inputs, or make it endless.
 * NULL and "-" are stdout. */
TP_MUST_USE bool tp_check_not_an_input(const struct tp_run *run, const char *output,
                                       struct tp_error *err);

extern const struct tp_option tp_label_options[]; /* --label, into a struct tp_strings */

#endif
