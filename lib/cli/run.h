/* One run of a tool, from opening its output to its exit status: what the mains of cli/tool.h
 * share. */
#ifndef TP_CLI_RUN_H
#define TP_CLI_RUN_H

#include "cli/tool.h"

/* The driver sets this in the environment of a stage that reads from other stages. Those report
 * their own failures, so such a stage does not repeat them. */
#define TP_DOWNSTREAM_VARIABLE "TRACEPIPE_DOWNSTREAM"

/* The driver sets this if the sink will show, on the terminal, the warnings that reach it. */
#define TP_LISTED_VARIABLE "TRACEPIPE_WARNINGS_LISTED"

/* How one kind of tool differs from the others. */
struct tp_mode {
    const struct tp_option *options; /* they fill the struct tp_run */
    enum tp_sink_output output;
    bool is_sink;
    const void *context;

    /* Handles one of run->inputs, reporting its own failures. */
    void (*read)(struct tp_run *run, const void *context, size_t file_number);
};

int tp_run_tool(const struct tp_tool *tool, void *context, const struct tp_mode *mode, int argc,
                char **argv);

/* From now on this process survives the first SIGINT, which is meant for the recorder that writes
 * its input. The second one ends it. */
void tp_drain_on_interrupt(void);
bool tp_was_interrupted(void);

/* Opens an input, with flushing, progress and the handling of SIGINT in place. */
struct tp_source *tp_run_open(struct tp_run *run, const char *path, bool shows_progress,
                              struct tp_error *err);

/* Gives each stream of a source to `stage`, and reports and counts those that fail. */
void tp_run_read_streams(struct tp_run *run, const struct tp_stage *stage, size_t file_number,
                         struct tp_source *source);

/* Reports and counts a failure. Returns "TOOL: CAUSE" for an end record, until the next call. */
const char *tp_run_fail(struct tp_run *run, const struct tp_error *err, bool silently);

/* Writes a stream that is only a header and a failed end, if the output is streams. */
void tp_run_write_failure(struct tp_run *run, const char *input, const char *failure);

/* Warns of the tool's own losses in one input, and adds them to `counters`, which holds those of
 * the earlier stages. Under --strict, returns the first warning as a failure; otherwise NULL. */
const char *tp_run_settle(struct tp_run *run, const char *input, const struct tp_losses *losses,
                          struct tp_loss_counters *counters);

/* Tells whether a sink has already failed, so that it should read no more. */
bool tp_run_is_over(struct tp_run *run);

#endif
