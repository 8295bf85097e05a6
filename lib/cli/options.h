/* Command-line options as a table, which also gives the help text. */
#ifndef TP_CLI_OPTIONS_H
#define TP_CLI_OPTIONS_H

#include <stddef.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "catalog/entries.h"

struct tp_strings {
    const char **items;
    size_t count;
    size_t capacity;
};

struct tp_given_option {
    const struct tp_option_spec *spec;
    const char *value; /* NULL for a flag */
};

struct tp_given_options {
    struct tp_given_option *items;
    size_t count;
    size_t capacity;
};

enum tp_option_type {
    TP_OPTION_OTHER,
    TP_OPTION_FLAG,   /* bool */
    TP_OPTION_TEXT,   /* const char * */
    TP_OPTION_LIST,   /* struct tp_strings; the option is repeatable */
    TP_OPTION_NUMBER, /* uint64_t */
    TP_OPTION_CHOICE, /* int; `argument` is "a|b|c", and the field gets the position, from 1 */
    TP_OPTION_KEPT,   /* struct tp_given_options; the option is kept for another tool */
};

/* Names the member that an option or a group fills. Its C type gives the option's type. */
#define TP_FIELD(owner, member)                                                                    \
    .offset = offsetof(owner, member), \
    .type = _Generic(((owner *)0)->member, bool: TP_OPTION_FLAG, const char *: TP_OPTION_TEXT, \
        struct tp_strings: TP_OPTION_LIST, uint64_t: TP_OPTION_NUMBER, int: TP_OPTION_CHOICE, \
        default: TP_OPTION_OTHER)

/* A table of options describes a struct, which its user owns. It ends with {0}. */
struct tp_option {
    const char *name;
    const char *argument; /* its name in the help, such as "FILE"; NULL for a flag */
    const char *help;     /* lower case, no full stop; it is wrapped to fit */
    char letter;          /* a short form, or 0 */
    bool takes_several;   /* its list also gets the operands that follow it */

    /* In place of the first three, for an option that the driver passes on to the tool. */
    const struct tp_option_spec *spec;

    size_t offset;
    enum tp_option_type type;

    /* Fills the field, for a value that its type alone does not describe. May be NULL. */
    bool (*parse)(const struct tp_option *option, const char *value, void *field,
                  struct tp_error *err);

    /* In place of a name: another table. It describes the field, or `values` if that is set. */
    const struct tp_option *group;
    void *values;
};

/* Fills *values and adds the other arguments to *operands. Names match only in full.
 * *side_inputs gets the files that options other than --output name as FILE or [PID=]FILE. */
TP_MUST_USE bool tp_parse_options(const struct tp_option *table, void *values, int argc,
                                  char **argv, struct tp_strings *operands,
                                  struct tp_strings *side_inputs, struct tp_error *err);

/* Appends the help text of each option. */
void tp_append_options(struct tp_buffer *text, const struct tp_option *table);

/* Frees what the lists have gathered. */
void tp_release_options(const struct tp_option *table, void *values);

#endif
