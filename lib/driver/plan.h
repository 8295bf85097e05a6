/* The processes that one run of the driver needs:
 *
 *     chain ─┐              ┌─ sink
 *     chain ─┼─ (merging) ──┤
 *     chain ─┘              └─ sink
 *
 * A chain reads some inputs of one format and names their stacks. */
#ifndef TP_DRIVER_PLAN_H
#define TP_DRIVER_PLAN_H

#include "base/intern.h"
#include "driver/inputs.h"
#include "driver/options.h"

/* A tool's name and its arguments. */
struct tp_command {
    struct tp_strings words;
    bool streams_to_stdout; /* it is a sink, and other stages may read on from it */
};

struct tp_commands {
    struct tp_command *items;
    size_t count;
    size_t capacity;
};

struct tp_chain {
    struct tp_commands commands;
    const struct tp_driver_input *piped; /* what its first command gets on stdin, if anything */
};

struct tp_destination {
    const char *path; /* NULL for standard output */
    const struct tp_sink *sink;
};

/* What the user asked for. */
struct tp_request {
    TP_VEC(struct tp_driver_input) inputs;
    TP_VEC(struct tp_failed_input) left_out; /* under --keep-going; the sinks count them */
    TP_VEC(struct tp_destination) destinations;
    struct tp_given_options options;
    struct tp_strings common_flags; /* for every stage */
    uint64_t jobs;
    bool lists_needed;
    bool streams_totals; /* an output that is a stream needs only each stack's sums */
};

/* Zeroed is empty. */
struct tp_plan {
    TP_VEC(struct tp_chain) chains;
    bool has_piped_input;
    struct tp_commands merging; /* none or one */
    struct tp_commands sinks;
    struct tp_interner tools; /* those of all the commands */
    const struct tp_request *request;
    struct tp_arena arena;
};

bool tp_is_given(const struct tp_request *request, const struct tp_option_spec *option);
bool tp_asks_to_merge(const struct tp_request *request);

/* Tells whether one of the outputs is a stream on standard output. */
bool tp_streams_to_stdout(const struct tp_request *request);

void tp_make_plan(struct tp_plan *plan, const struct tp_request *request);
void tp_plan_deinit(struct tp_plan *plan);

/* Tells whether any command of the plan has this option. */
bool tp_plan_uses(const struct tp_plan *plan, const struct tp_option_spec *option);

/* Tells whether --label was given and some input would not get it. */
bool tp_plan_misses_labels(const struct tp_plan *plan);

/* Appends the plan as one POSIX shell command, which runs the chains one after another. */
void tp_append_plan(struct tp_buffer *text, const struct tp_plan *plan);

#endif
