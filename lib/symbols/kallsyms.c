#include "symbols/kallsyms.h"

#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"

#define BLANKS " \t"

/* Keeps the last symbol before a gap from claiming all of it. */
#define LARGEST_FUNCTION (256 * TP_KIB)

/* Ends the next word with a NUL and returns it; it is "" at the end of the line. */
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);

    *rest = word + strcspn(word, BLANKS);
    if (**rest != '\0')
        *(*rest)++ = '\0';
    return word;
}

static enum tp_binding binding_of(char type)
{
    if (type == 'w' || type == 'W')
        return TP_BINDING_WEAK;
    return type == 'T' ? TP_BINDING_GLOBAL : TP_BINDING_LOCAL;
}

static bool add_line(struct tp_kallsyms *kallsyms, char *line)
{
    const char *address = take_word(&line);
    const char *type = take_word(&line);
    const char *name = take_word(&line);
    struct tp_table_symbol symbol = {.size = LARGEST_FUNCTION, .open_ended = true};

    if (address[0] == '\0' || tp_equal(address, "(null)"))
        return true; /* a blank line, or how old kernels hide an address */
    if (!tp_parse_u64(address, 16, &symbol.start) || strlen(type) != 1 || name[0] == '\0')
        return false;
    if (symbol.start != 0 && strchr("tTwW", type[0]) != NULL && name[0] != '$') {
        symbol.name = tp_arena_strdup(&kallsyms->names, name);
        symbol.binding = binding_of(type[0]);
        TP_PUSH(&kallsyms->table.symbols, symbol);
    }
    return true;
}

bool tp_kallsyms_read(struct tp_kallsyms *kallsyms, struct tp_source *source, struct tp_error *err)
{
    struct tp_lines lines = {.source = source};
    bool ok = true;
    char *line;

    while (ok && (line = tp_next_line(&lines, err)) != NULL) {
        if (!add_line(kallsyms, line))
            ok = tp_fail_on_line(&lines, err, "expected ADDRESS TYPE NAME, as in /proc/kallsyms");
    }
    ok = ok && !lines.failed && tp_source_finish(source, NULL, err);
    tp_lines_deinit(&lines);
    if (ok && kallsyms->table.symbols.count == 0)
        return tp_fail_in(err, tp_source_name(source),
                          "no function has an address; copy /proc/kallsyms as root, with cat");
    return ok;
}

void tp_kallsyms_deinit(struct tp_kallsyms *kallsyms)
{
    tp_symbol_table_deinit(&kallsyms->table);
    tp_arena_deinit(&kallsyms->names);
}
