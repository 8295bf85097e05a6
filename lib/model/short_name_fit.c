/* Fitting a short name into a number of columns, with the function's own name kept to the last. */
#include "base/text.h"
#include "model/name_syntax.h"
#include "model/short_name.h"

enum { SHORTEST_OWNER = 4 }; /* characters; less of a class tells nothing */

/* Lambdas, closures and a compiler's copies mean nothing without the function before them. */
static bool is_nameless(const char *part)
{
    static const char *const numbered[] = {"", "func", "gowrap", "deferwrap", "$_"};
    static const char *const copies[] = {"cold", "part", "isra", "constprop", "llvm", "lto_priv"};

    for (size_t i = 0; i < TP_COUNT_OF(numbered); i++) {
        if (tp_starts_with(part, numbered[i]) && isdigit((unsigned char)part[strlen(numbered[i])]))
            return true;
    }
    for (size_t i = 0; i < TP_COUNT_OF(copies); i++) {
        if (tp_is_word_at(part, part, copies[i]) && strchr(".", part[strlen(copies[i])]) != NULL)
            return true;
    }
    return *part == '{' || tp_starts_with(part, "'lambda");
}

/* Returns where the scope or name after the one at `part` starts, or NULL if there is none. */
static const char *next_part(const char *part)
{
    const char *at = part;

    if (tp_is_word_at(part, part, "operator") && strchr(".:", part[strlen("operator")]) == NULL)
        return NULL;
    if (*at != '\0' && strchr("([{", *at) != NULL)
        at = tp_skip_brackets(at);
    if (at == NULL)
        return NULL;
    at += strcspn(at, ".:/( ");
    if (tp_starts_with(at, "::"))
        return at[strlen("::")] != '\0' ? at + strlen("::") : NULL;
    return (*at == '.' || *at == '/') && at[1] != '\0' ? at + 1 : NULL;
}

struct parts {
    size_t owner;
    size_t own;
};

static struct parts parts_of(const char *name)
{
    struct parts parts = {0};
    const char *last = name;
    bool is_in_lambda = false;

    for (const char *part; (part = next_part(last)) != NULL; last = part) {
        bool calls_lambda = is_in_lambda && tp_starts_with(part, "operator()");

        is_in_lambda = is_nameless(part);
        if (!is_in_lambda && !calls_lambda)
            parts = (struct parts){.owner = parts.own, .own = (size_t)(part - name)};
    }

    /* The dots of a sentence, or of `libc.so.6+0x10`, divide no scopes. */
    const char *rest = last + strcspn(last, " :+");
    bool is_function = *rest == '\0' || tp_starts_with(rest, " [") ||
                       tp_starts_with(last, "operator") || *last == '{';

    return is_function ? parts : (struct parts){0};
}

size_t tp_own_name_at(const char *short_name)
{
    return parts_of(short_name).own;
}

size_t tp_owner_at(const char *short_name)
{
    return parts_of(short_name).owner;
}

void tp_append_cut(struct tp_buffer *text, const char *whole, size_t columns)
{
    if (tp_utf8_length(whole) <= columns) {
        tp_append_string(text, whole);
        return;
    }
    for (size_t kept = 0; kept + 1 < columns; kept++) {
        do
            tp_append_byte(text, (uint8_t)*whole++);
        while (tp_continues_utf8(*whole));
    }
    tp_append_string(text, columns > 0 ? "…" : "");
}

static void append_fitted(struct tp_buffer *text, const char *name, size_t columns)
{
    struct parts parts = parts_of(name);
    const char *start = name, *own = name + parts.own;
    size_t length = tp_utf8_length(name);

    while (length > columns && start < name + parts.owner) {
        for (const char *next = next_part(start); start < next; start++)
            length -= !tp_continues_utf8(*start);
    }
    if (length <= columns || own == name) {
        tp_append_cut(text, start, columns);
        return;
    }

    const char *separator = own - (own[-1] == ':' ? strlen("::") : strlen("."));
    size_t needed = tp_utf8_length(separator);

    if (needed + SHORTEST_OWNER <= columns) {
        tp_append_cut(text, start, columns - needed);
        tp_append_string(text, separator);
    } else {
        tp_append_cut(text, own, columns);
    }
}

void tp_append_fitted_name(struct tp_buffer *text, const char *name, size_t columns)
{
    struct tp_buffer short_name = {0};

    tp_append_short_name(&short_name, name);
    append_fitted(text, tp_buffer_string(&short_name), columns);
    tp_buffer_deinit(&short_name);
}
