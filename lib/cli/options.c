#include "cli/options.h"

#include <getopt.h>

#include "base/text.h"

enum { HELP_WIDTH = 80, HELP_INDENT = 28, FIRST_LONG_CODE = 256 };

struct bound_option {
    struct tp_option option;
    void *field;
};

struct flat_table {
    struct bound_option *items;
    size_t count;
    size_t capacity;
};

/* Lists the options of a table and of its groups. The caller frees the items. */
static void flatten(const struct tp_option *table, char *values, struct flat_table *flat)
{
    for (; table != NULL && (table->name || table->spec || table->group); table++) {
        struct bound_option bound = {*table, table->values};

        if (bound.field == NULL && values != NULL)
            bound.field = values + table->offset;
        if (table->spec != NULL) {
            bound.option.name = table->name != NULL ? table->name : table->spec->name;
            bound.option.argument = table->spec->argument;
            bound.option.help = table->spec->help;
        }
        if (table->group != NULL)
            flatten(table->group, bound.field, flat);
        else
            TP_PUSH(flat, bound);
    }
}

/* Finds `value` among the option's "a|b|c", and sets *choice to its position, from 1. */
static bool parse_choice(const struct tp_option *option, const char *value, int *choice,
                         struct tp_error *err)
{
    *choice = tp_place_in_list(option->argument, value);
    return *choice != 0 ||
           tp_fail(err, "--%s takes %s, not '%s'", option->name, option->argument, value);
}

static bool keep_option(const struct tp_option *option, const char *value,
                        struct tp_given_options *given, struct tp_error *err)
{
    bool takes_value = option->argument != NULL;
    int choice;

    /* A wrong choice is caught here, so that several stages do not each report it. */
    if (takes_value && strchr(option->argument, '|') != NULL &&
        !parse_choice(option, value, &choice, err))
        return false;
    TP_PUSH(given, (struct tp_given_option){option->spec, takes_value ? value : NULL});
    return true;
}

static bool set_option(const struct tp_option *option, const char *value, void *field,
                       struct tp_error *err)
{
    if (option->parse != NULL)
        return option->parse(option, value, field, err);
    if (option->type == TP_OPTION_KEPT)
        return keep_option(option, value, field, err);
    if (option->type == TP_OPTION_CHOICE)
        return parse_choice(option, value, field, err);
    if (option->type == TP_OPTION_NUMBER && !tp_parse_u64(value, 10, field))
        return tp_fail(err, "--%s takes a whole number, not '%s'", option->name, value);
    if (option->type == TP_OPTION_FLAG)
        *(bool *)field = true;
    if (option->type == TP_OPTION_TEXT)
        *(const char **)field = value;
    if (option->type == TP_OPTION_LIST)
        TP_PUSH((struct tp_strings *)field, value);
    return true;
}

static void note_side_input(const struct tp_option *option, const char *value,
                            struct tp_strings *side_inputs)
{
    if (option->argument == NULL || !tp_ends_with(option->argument, "FILE") ||
        tp_equal(option->name, "output"))
        return;

    size_t digits = strspn(value, "0123456789");
    bool has_pid = tp_starts_with(option->argument, "[PID=]") && digits > 0 && value[digits] == '=';

    TP_PUSH(side_inputs, has_pid ? value + digits + 1 : value);
}

static struct bound_option option_for(const struct flat_table *flat, int code)
{
    for (size_t i = 0; i < flat->count; i++) {
        if (code == FIRST_LONG_CODE + (int)i || (code != 0 && code == flat->items[i].option.letter))
            return flat->items[i];
    }
    return (struct bound_option){0};
}

/* getopt_long() takes abbreviations, which an option added later could break. */
static bool is_spelled_out(const char *word, const struct tp_option *option)
{
    return !tp_starts_with(word, "--") || strcspn(word + 2, "=") == strlen(option->name);
}

static bool read_arguments(const struct flat_table *flat, const char *letters,
                           const struct option *names, int argc, char **argv,
                           struct tp_strings *operands, struct tp_strings *side_inputs,
                           struct tp_error *err)
{
    enum { OPERAND = 1, MISSING_VALUE = ':' };

    struct tp_strings *gathering = operands;

    optind = 0; /* starts afresh */
    for (;;) {
        const char *word = argv[TP_MAX(optind, 1)];
        int code = getopt_long(argc, argv, letters, names, NULL);
        struct bound_option bound = option_for(flat, code);
        const struct tp_option *option = &bound.option;

        if (code == -1)
            break;
        if (code == OPERAND) {
            TP_PUSH(gathering, optarg);
            continue;
        }
        if (code == MISSING_VALUE)
            return tp_fail(err, "%s needs a value", word);
        if (option->name == NULL || !is_spelled_out(word, option))
            return tp_fail(err, "unknown option %s", word);
        if (!set_option(option, optarg, bound.field, err))
            return false;
        note_side_input(option, optarg, side_inputs);
        gathering = option->takes_several ? bound.field : operands;
    }
    while (optind < argc)
        TP_PUSH(gathering, argv[optind++]);
    return true;
}

bool tp_parse_options(const struct tp_option *table, void *values, int argc, char **argv,
                      struct tp_strings *operands, struct tp_strings *side_inputs,
                      struct tp_error *err)
{
    struct flat_table flat = {0};
    struct tp_buffer letters = {0};

    flatten(table, values, &flat);
    tp_append_string(&letters, "-:"); /* operands come in order, and getopt prints nothing */

    struct option *names = tp_alloc(flat.count + 1, sizeof *names);
    for (size_t i = 0; i < flat.count; i++) {
        const struct tp_option *option = &flat.items[i].option;
        bool takes_value = option->argument != NULL;

        names[i] = (struct option){.name = option->name,
                                   .has_arg = takes_value ? required_argument : no_argument,
                                   .val = FIRST_LONG_CODE + (int)i};
        if (option->letter != 0)
            tp_append_format(&letters, "%c%s", option->letter, takes_value ? ":" : "");
    }

    bool ok = read_arguments(&flat, tp_buffer_string(&letters), names, argc, argv, operands,
                             side_inputs, err);
    free(names);
    free(flat.items);
    tp_buffer_deinit(&letters);
    return ok;
}

/* Appends pieces that each end in `mark`, and starts a new line at `indent` for one that does not
 * fit. A space at the end of a line is dropped. */
static void append_wrapped(struct tp_buffer *text, const char *pieces, const char *mark, int indent,
                           size_t *line_start)
{
    for (const char *piece = pieces; *piece != '\0';) {
        size_t size = strcspn(piece, mark);
        size_t shown = size + (piece[size] == '|');

        if (piece > pieces && text->size - *line_start + shown > HELP_WIDTH) {
            text->size -= piece[-1] == ' ';
            *line_start = text->size + 1;
            tp_append_format(text, "\n%*s", indent, "");
        }
        size += piece[size] != '\0';
        tp_append(text, piece, size);
        piece += size;
    }
}

void tp_append_options(struct tp_buffer *text, const struct tp_option *table)
{
    struct flat_table flat = {0};

    flatten(table, NULL, &flat);
    for (size_t i = 0; i < flat.count; i++) {
        const struct tp_option *option = &flat.items[i].option;
        size_t line_start = text->size;

        tp_append_string(text, "  ");
        if (option->letter != 0)
            tp_append_format(text, "-%c, ", option->letter);
        tp_append_format(text, "--%s", option->name);
        if (option->argument != NULL) {
            tp_append_byte(text, ' ');
            append_wrapped(text, option->argument, "|", (int)(text->size - line_start),
                           &line_start);
        }
        if (text->size - line_start > HELP_INDENT - 2) {
            tp_append_byte(text, '\n');
            line_start = text->size;
        }
        tp_append_format(text, "%*s", HELP_INDENT - (int)(text->size - line_start), "");
        append_wrapped(text, option->help, " ", HELP_INDENT, &line_start);
        tp_append_byte(text, '\n');
    }
    free(flat.items);
}

void tp_release_options(const struct tp_option *table, void *values)
{
    struct flat_table flat = {0};

    flatten(table, values, &flat);
    for (size_t i = 0; i < flat.count; i++) {
        struct tp_strings *list = flat.items[i].field;

        if (flat.items[i].option.type == TP_OPTION_LIST) {
            free(list->items);
            *list = (struct tp_strings){0};
        }
    }
    free(flat.items);
}
