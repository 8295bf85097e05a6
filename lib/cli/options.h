/* Command-line options as a table, which also gives the help text. */
#ifndef TP_CLI_OPTIONS_H
#define TP_CLI_OPTIONS_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

struct tp_strings {
    const char **items;
    size_t count;
    size_t capacity;
};

/* Set exactly one of the destinations. A table ends with {0}. */
struct tp_option {
    const char *name;
    const char *argument; /* its name in the help, such as "FILE"; NULL for a flag */
    const char *help;     /* lower case, no full stop; it is wrapped to fit */
    char letter;          /* a short form, or 0 */
    bool takes_several;   /* its `list` also gets the operands that follow it */

    bool *flag;
    const char **text;
    struct tp_strings *list; /* repeatable */
    uint64_t *number;
    int *choice; /* `argument` is "a|b|c"; gets the position, from 1 */
    bool (*parse)(const struct tp_option *option, const char *value, struct tp_error *err);

    /* Or, with nothing else: a table that several tools share. */
    const struct tp_option *group;
};

/* Fills the destinations and adds the other arguments to *operands. Names match only in full.
 * *side_inputs gets the files that options other than --output name as FILE or [PID=]FILE. */
TP_MUST_USE bool tp_parse_options(const struct tp_option *table, int argc, char **argv,
                                  struct tp_strings *operands, struct tp_strings *side_inputs,
                                  struct tp_error *err);

/* Finds `value` among the option's "a|b|c", and sets *choice to its position, from 1. */
TP_MUST_USE bool tp_parse_choice(const struct tp_option *option, const char *value, int *choice,
                                 struct tp_error *err);

/* Appends the help text of each option. */
void tp_append_options(struct tp_buffer *text, const struct tp_option *table);

/* Frees what the lists have gathered. */
void tp_release_options(const struct tp_option *table);

#endif
