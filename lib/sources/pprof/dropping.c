#include "sources/pprof/dropping.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"

/* regcomp() copies whatever is repeated, and needs time and memory for each pair of copies. So the
 * size counts every copy, and repeats weigh more than characters do. */
enum { LARGEST_SIZE = 16384, SIZE_OF_REPEAT = 32, SIZE_OF_GROUP = 4, DEEPEST_GROUP = 32 };

/* The state of translating an RE2 expression to a POSIX one. */
struct translation {
    const char *next;
    struct tp_buffer posix;
    size_t size;
    size_t atom_size; /* of what a repeat would apply to; 0 if there is nothing */
    size_t sizes_outside[DEEPEST_GROUP];
    size_t depth;
};

static bool skip(struct translation *translation, const char *text)
{
    if (!tp_starts_with(translation->next, text))
        return false;
    translation->next += strlen(text);
    return true;
}

/* Returns the members of \d, \s or \w, in either case, or NULL. */
static const char *class_of(char letter)
{
    switch (tolower((unsigned char)letter)) {
    case 'd':
        return "0-9";
    case 's':
        return "[:space:]";
    case 'w':
        return "[:alnum:]_";
    default:
        return NULL;
    }
}

static bool translate_escape(struct translation *translation)
{
    unsigned char letter = (unsigned char)*translation->next++;
    const char *members = class_of((char)letter);

    if (members != NULL)
        tp_append_format(&translation->posix, "[%s%s]", isupper(letter) ? "^" : "", members);
    else if (ispunct(letter) || letter == ' ')
        tp_append_format(&translation->posix, letter == '^' ? "\\%c" : "[%c]", letter);
    else
        return false;
    return true;
}

/* POSIX has no escapes between brackets, but [.c.] is a plain c there. */
static bool translate_brackets(struct translation *translation)
{
    struct tp_buffer *posix = &translation->posix;

    tp_append_string(posix, skip(translation, "^") ? "[^" : "[");
    do {
        const char *at = translation->next;
        size_t size = tp_starts_with(at, "[:") ? strcspn(at, "]") + 1 : 1 + (at[0] == '\\');

        if (at[size - 1] == '\0' || posix->size > LARGEST_SIZE)
            return false;
        if (at[0] != '\\')
            tp_append(posix, at, size);
        else if (islower((unsigned char)at[1]) && class_of(at[1]) != NULL)
            tp_append_string(posix, class_of(at[1]));
        else if (ispunct((unsigned char)at[1]))
            tp_append_format(posix, "[.%c.]", at[1]);
        else
            return false;
        translation->next += size;
    } while (!skip(translation, "]"));
    tp_append_byte(posix, ']');
    return true;
}

/* Whether a repeat is lazy makes no difference to a whole match. */
static bool translate_repeat(struct translation *translation)
{
    const char *start = translation->next;
    size_t size = *start == '{' ? strspn(start, "{0123456789,") + 1 : 1;
    size_t copies = *start == '+' ? 2 : 1;

    if (translation->atom_size == 0 || (*start == '{' && start[size - 1] != '}'))
        return false;
    for (size_t i = 1; i < size; i++) {
        if (isdigit((unsigned char)start[i]) && !isdigit((unsigned char)start[i - 1]))
            copies = 1 + TP_MIN(strtoul(start + i, NULL, 10), (size_t)LARGEST_SIZE);
    }
    tp_append(&translation->posix, start, size);
    translation->size += (copies - 1) * translation->atom_size + copies * SIZE_OF_REPEAT;
    translation->atom_size = 0;
    translation->next += size;
    skip(translation, "?");
    return true;
}

static bool translate_piece(struct translation *translation)
{
    char first = *translation->next;

    if (strchr("*+?{", first) != NULL)
        return translate_repeat(translation);
    translation->next++;
    translation->size++;
    translation->atom_size = strchr("(|^$", first) == NULL;
    if (first == '\\')
        return translate_escape(translation);
    if (first == '[')
        return translate_brackets(translation);
    if (first == '(') {
        if (translation->depth == DEEPEST_GROUP)
            return false;
        skip(translation, "?:");
        translation->sizes_outside[translation->depth++] = translation->size;
        translation->size += SIZE_OF_GROUP;
    } else if (first == ')') {
        if (translation->depth == 0)
            return false;
        translation->atom_size =
            translation->size - translation->sizes_outside[--translation->depth];
    }
    tp_append_byte(&translation->posix, (uint8_t)first);
    return true;
}

static bool compile(regex_t *regex, const char *field, const char *expression, struct tp_error *err)
{
    struct translation translation = {.next = expression};
    int flags = REG_EXTENDED | (skip(&translation, "(?i)") ? REG_ICASE : 0);
    bool ok = true;

    tp_append_string(&translation.posix, "^(");
    while (ok && *translation.next != '\0')
        ok = translate_piece(&translation) && translation.size <= LARGEST_SIZE;
    tp_append_string(&translation.posix, ")$");
    ok = ok && regcomp(regex, tp_buffer_string(&translation.posix), flags | REG_NOSUB) == 0;
    tp_buffer_deinit(&translation.posix);
    if (!ok)
        return tp_fail(err,
                       "its %s is malformed, too large, or not a plain regular expression; "
                       "`pprof -proto` applies it",
                       field);
    return true;
}

bool tp_pprof_dropping_init(struct tp_pprof_dropping *dropping,
                            const struct tp_pprof_tables *tables, struct tp_error *err)
{
    const char *drop = tp_pprof_string(tables, tables->profile->drop_frames);
    const char *keep = tp_pprof_string(tables, tables->profile->keep_frames);

    if (drop[0] == '\0')
        return true;
    dropping->has_drop = compile(&dropping->drop, "drop_frames", drop, err);
    if (!dropping->has_drop || keep[0] == '\0')
        return dropping->has_drop;
    dropping->has_keep = compile(&dropping->keep, "keep_frames", keep, err);
    return dropping->has_keep;
}

void tp_pprof_dropping_deinit(struct tp_pprof_dropping *dropping)
{
    if (dropping->has_drop)
        regfree(&dropping->drop);
    if (dropping->has_keep)
        regfree(&dropping->keep);
}

static size_t size_before_parameters(const char *name)
{
    const char *at = name;

    while (*at != '\0') {
        if (tp_starts_with(at, "(anonymous namespace)") || tp_starts_with(at, "operator()"))
            at = strchr(at, ')');
        else if (*at == '(')
            break;
        at++;
    }
    return (size_t)(at - name);
}

bool tp_pprof_drops(const struct tp_pprof_dropping *dropping, const char *function)
{
    if (!dropping->has_drop || function[0] == '\0')
        return false;
    function += function[0] == '.'; /* PowerPC's entry points */

    char *name = tp_format("%.*s", (int)size_before_parameters(function), function);
    bool drops = regexec(&dropping->drop, name, 0, NULL, 0) == 0 &&
                 !(dropping->has_keep && regexec(&dropping->keep, name, 0, NULL, 0) == 0);

    free(name);
    return drops;
}
