/* The skeleton of every tool: options, help, inputs, output, warnings, progress and exit status.
 * A file in tools/ fills in a struct tp_tool and calls one of the mains below. */
#ifndef TP_CLI_TOOL_H
#define TP_CLI_TOOL_H

#include "base/output.h"
#include "cli/options.h"
#include "stream/input.h"
#include "stream/stream.h"

enum { TP_EXIT_OK = 0, TP_EXIT_FAILED = 1, TP_EXIT_USAGE = 2 };

enum { TP_ROOM_FOR_TOOL_NAME = 64 };

/* One run of a tool. */
struct tp_run {
    const struct tp_tool *tool;
    void *context;                 /* the tool's own struct, which its options fill */
    struct tp_strings inputs;      /* "-" if none was given after `configure` */
    struct tp_strings side_inputs; /* the files that options name, such as a mapping file */
    const char *output_path;       /* NULL for standard output */
    bool quiet;
    bool strict;
    bool keep_going;
    bool is_sink;
    bool is_downstream;  /* whatever writes its input reports its own failures */
    bool lists_warnings; /* its output shows them on the terminal; see tp_list_warnings() */

    struct tp_output *output;   /* a sink writes to output->file */
    struct tp_channel *channel; /* when the output is streams */

    struct tp_losses losses;          /* this tool's, where they belong to no one stream */
    struct tp_loss_counters counters; /* every stage's losses in the streams that have ended well */
    size_t stream_count;              /* those streams */
    size_t failure_count;             /* streams and files that failed */
    int exit_status; /* for a tool that succeeds and yet must exit with something else */

    /* The rest is the skeleton's. */
    struct tp_source *source; /* the input that was opened last */
    bool shows_progress;
    struct tp_strings labels;  /* of a tokenizer */
    uint64_t expected_streams; /* of a sink */
    bool wants_help;
    bool wants_version;
    char last_failure[TP_ROOM_FOR_TOOL_NAME + sizeof(struct tp_error){0}.cause];
};

struct tp_tool {
    const char *name;
    const char *summary;     /* one line, lower case, no full stop */
    const char *operands;    /* NULL for "[FILE...]" */
    const char *description; /* paragraphs, wrapped at 80 columns, ending in a newline */
    const char *example;     /* shell lines, each indented by two spaces and ending in a newline */
    const struct tp_option *options; /* they describe the `context` given to the main */

    /* Checks the options, before anything is opened. Failing is wrong usage. */
    bool (*configure)(struct tp_run *run, struct tp_error *err);

    /* The output is open and nothing is read yet. */
    bool (*start)(struct tp_run *run, struct tp_error *err);

    /* All input is read, and none failed or --keep-going was given. */
    bool (*finish)(struct tp_run *run, struct tp_error *err);

    /* Releases what the three above made, whatever happened. */
    void (*cleanup)(struct tp_run *run);
};

/* Call this in `start` if the output ends with the warnings. If the output and standard error are
 * both on a terminal, they are then not printed a second time. */
void tp_list_warnings(struct tp_run *run);

/* Files in, one stream each out. Adds --label and --keep-going. */
struct tp_tokenizer {
    bool (*tokenize)(struct tp_input *input, struct tp_error *err);
    bool takes_folders;
};

int tp_tokenizer_main(const struct tp_tool *tool, void *context,
                      const struct tp_tokenizer *tokenizer, int argc, char **argv);

/* Streams in, one stream each out. A failed stream is passed on as failed. Adds --keep-going. */
int tp_filter_main(const struct tp_tool *tool, void *context, const struct tp_stage *stage,
                   int argc, char **argv);

enum tp_sink_output {
    TP_WRITES_TEXT,
    TP_WRITES_BINARY,  /* refused on a terminal */
    TP_WRITES_STREAMS, /* the tool opens writers on run->channel, and may set stream->out to one */
};

/* Streams in, anything out. Adds --expect and --keep-going. Without the latter, the first failed
 * stream ends the run; with it, a failed stream gets `close` without `end`, and one warning. */
int tp_sink_main(const struct tp_tool *tool, void *context, const struct tp_stage *stage,
                 enum tp_sink_output output, int argc, char **argv);

#endif
