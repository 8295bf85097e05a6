/* What the driver and the other tools know about each source, filter, sink and option.
 *
 * Each folder declares its own in a descriptor.c. The Makefile finds those files, and generates
 * the lists below and catalog/entries.h, which declares every entry. Every tool links every
 * descriptor, so a descriptor must not call code that needs a further library. */
#ifndef TP_CATALOG_CATALOG_H
#define TP_CATALOG_CATALOG_H

#include "base/source.h"
#include "catalog/excerpt.h"

/* An option that the driver accepts and passes on to the tools that take it. */
struct tp_option_spec {
    const char *name;
    const char *argument; /* its name in the help, such as "FILE" or "a|b"; NULL for a flag */
    const char *help;     /* lower case, no full stop */

    const char *driver_name; /* if `name` means something else to the driver */
    bool only_adds_tool;     /* it puts the tool in the pipeline, and is not passed to it */
    bool needs_events;       /* it needs times or JIT code, which totals lack */
    bool needs_ids;          /* a value that is a number is a process or thread id */
    bool before_stacks;      /* it must apply before addresses become stacks */

    /* Tells whether this value needs source lines to be looked up. May be NULL. */
    bool (*needs_lines)(const char *value);
};

/* These make the lists of a descriptor, which end in NULL. */
#define TP_OPTIONS(...) ((const struct tp_option_spec *const[]){__VA_ARGS__, NULL})
#define TP_STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* How sure a format is that an input is its own. The surest wins, and on a tie a format that
 * tracepipe reads wins over one that it refuses. */
enum tp_confidence {
    TP_NOT_THIS,
    TP_LOOSE,     /* much other text would fit too, as with folded stacks */
    TP_PLAUSIBLE, /* the syntax fits, as with any JSON object */
    TP_LIKELY,    /* it has lines or fields that are typical of this format */
    TP_CERTAIN,   /* it has a magic number, or something as good */
};

/* An input format, and the tools that turn it into named stacks. */
struct tp_format {
    const char *name; /* completes "this is ...": "an ART method trace" */

    const char *const *magics;    /* an input that starts with one, of up to 16 bytes, is certain */
    const char *const *telltales; /* text with a line that starts with one is likely */

    /* For what those cannot express. It sees 16 bytes first, where only TP_CERTAIN counts, so
     * that a live recording is not kept waiting. Then it sees 64 KiB. */
    enum tp_confidence (*recognise)(const struct tp_excerpt *start);
    const char *index_file; /* the format is a folder, which holds a file of this name */

    const char *tool;                            /* the tokenizer */
    const struct tp_option_spec *const *options; /* the tokenizer's, apart from --label */
    const char *advice; /* shown if the wrong tool gets it; by default, to use `tool` */

    /* The filters after the tokenizer, separated by spaces. Each may be NULL. */
    const char *decoding;  /* those that produce addresses */
    const char *resolving; /* those that turn addresses or calls into named stacks */
    const char *optional;  /* one that runs only if one of its options is given */

    bool sums_itself;          /* the tokenizer takes --totals, which replaces `resolving` */
    const char *timeline_flag; /* given to the tokenizer if a sink writes a timeline */
    bool pools;                /* the tokenizer takes --pool and --totals, as frame-intern does */
    bool many_streams;         /* one file can give any number of streams */
    bool is_recorded_live;     /* a recorder may write its header long before the rest */
};

struct tp_filter {
    const char *tool;
    const struct tp_option_spec *const *options;
};

/* What a sink needs from the stages before it. */
enum tp_need {
    TP_NEEDS_TOTALS, /* named stacks and their sums */
    TP_NEEDS_EVENTS, /* named stacks, and each call or sample */
    TP_NEEDS_RAW,    /* addresses */
};

/* An output format, and the tool that writes it. */
struct tp_sink {
    const char *format;   /* its name for --format */
    const char *suffixes; /* separated by spaces */
    const char *summary;  /* for the driver's help: "folded stacks" */
    const char *tool;
    const char *argument; /* for a tool that writes several formats: "--format=csv" */
    const struct tp_option_spec *const *options;
    enum tp_need need;
    bool is_timeline;    /* it shows each thread under its process */
    bool sums_events;    /* it needs events for their times, and not for their addresses */
    bool needs_lines;    /* it shows source lines, so they are looked up without --lines */
    bool lists_warnings; /* the output itself ends with the warnings */
};

/* Each ends in NULL. */
extern const struct tp_format *const tp_formats[];
extern const struct tp_filter *const tp_filters[];
extern const struct tp_sink *const tp_sinks[];

/* Tells whether the driver can read it. */
bool tp_is_readable(const struct tp_format *format);

/* Goes by the longest suffix that is known. Returns NULL if there is none. */
const struct tp_sink *tp_sink_for_path(const char *path);

struct tp_option_specs {
    const struct tp_option_spec **items;
    size_t count;
    size_t capacity;
};

/* Lists the options of a tool, or of all tools if it is NULL. The caller frees the items. */
struct tp_option_specs tp_options_of(const char *tool);
bool tp_tool_takes(const char *tool, const struct tp_option_spec *option);

const char *tp_driver_name_of(const struct tp_option_spec *option);

#endif
