/* Starting the tools that lie beside this executable. */
#ifndef TP_DRIVER_PROCESS_H
#define TP_DRIVER_PROCESS_H

#include <signal.h>
#include <sys/types.h>

#include "cli/options.h"

/* Ends a child that is no longer wanted. Nobody else sends it, so that end needs no message. */
#define TP_STOP_SIGNAL SIGUSR2

/* The caller frees it. */
char *tp_tool_path(const char *tool);

/* Both ends are closed by exec. */
TP_MUST_USE bool tp_open_pipe(int ends[2], struct tp_error *err);

/* fork(), for a child that ends with its parent and has no signals blocked. */
pid_t tp_fork(struct tp_error *err);

/* How a tool's messages fit in with those of the other stages. */
struct tp_setting {
    bool is_downstream;       /* the stages before it report their own failures */
    bool sink_lists_warnings; /* so it need not print the warnings that it passes on */
    int messages;             /* a descriptor to use as standard error, or 0 */
};

/* Starts a tool on the given descriptors; -1 leaves one as it is. `words` is the tool's name and
 * its arguments. Returns -1 with *err set. If the tool cannot be run, the child says so and exits
 * with 1. */
pid_t tp_start_tool(const struct tp_strings *words, int input, int output,
                    struct tp_setting setting, struct tp_error *err);

#endif
