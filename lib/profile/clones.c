/* The suffixes that compilers give to their copies and pieces of a function. */
#include "base/text.h"
#include "profile/plain_name.h"

static const struct suffix {
    const char *text;
    bool needs_number; /* without one it is more likely the name of a method */
    bool is_piece;
} suffixes[] = {
    {".cold", .is_piece = true},
    {".part", .is_piece = true, .needs_number = true},
    {".__part", .is_piece = true},
    {".constprop", .needs_number = false},
    {".isra", .needs_number = false},
    {".lto_priv", .needs_number = false},
    {".localalias", .needs_number = false},
    {".argelim", .needs_number = false},
    {".argprom", .needs_number = false},
    {".clone", .needs_number = true},
    {".specialized", .needs_number = true},
    {".llvm", .needs_number = true},
    {".__uniq", .needs_number = true},
};

struct run {
    size_t size;
    bool has_number;
    bool is_piece;
};

static bool take_suffix(const char *text, struct run *run)
{
    for (size_t i = 0; i < TP_COUNT_OF(suffixes); i++) {
        const struct suffix *suffix = &suffixes[i];

        if (text[1] != suffix->text[1] || !tp_starts_with(text, suffix->text))
            continue;

        size_t word = strlen(suffix->text), end = word;

        while (text[end] == '.' && strspn(text + end + 1, "0123456789") > 0)
            end += 1 + strspn(text + end + 1, "0123456789");
        if (suffix->needs_number && end == word)
            return false;
        run->size += end;
        run->has_number |= end > word;
        run->is_piece |= suffix->is_piece;
        return true;
    }
    return false;
}

/* Measures the suffixes that stand in a row at the start of `text`. */
static struct run run_at(const char *text)
{
    struct run run = {0};

    while (text[run.size] == '.' && take_suffix(text + run.size, &run))
        continue;
    return run;
}

/* Other profilers follow a symbol with a mark such as _[k], an offset or its binary. */
static bool ends_symbol(const char *text)
{
    return *text == '\0' || strchr(" +@", *text) != NULL || tp_starts_with(text, "_[");
}

/* Demanglers put suffixes in brackets: GNU's ` [clone .cold]`, and LLVM's ` (.cold)`. */
static struct run bracketed_run_at(const char *text)
{
    bool is_gnu = tp_starts_with(text, " [clone .");

    if (!is_gnu && !tp_starts_with(text, " (."))
        return (struct run){0};

    size_t start = strlen(is_gnu ? " [clone " : " (");
    struct run run = run_at(text + start);
    size_t end = start + (is_gnu ? strcspn(text + start, " ]") : run.size);

    run.size = text[end] == (is_gnu ? ']' : ')') ? end + 1 : 0;
    return run;
}

enum tp_clone tp_strip_clone_suffixes(struct tp_buffer *name)
{
    char *text = tp_buffer_string(name);

    if (strchr(text, '.') == NULL)
        return TP_NO_CLONE;

    enum tp_clone clone = TP_NO_CLONE;
    bool is_dotted = false; /* then `app.Engine.cold` is a method, and no C function's piece */
    size_t kept = 0;

    for (const char *next = text; *next != '\0';) {
        struct run run = {0};
        bool is_suffix = false;

        if (*next == ' ' && kept > 0) {
            run = bracketed_run_at(next);
            is_suffix = run.size > 0;
        } else if (*next == '.' && kept > 0) {
            run = run_at(next);
            is_suffix =
                run.size > 0 && ends_symbol(next + run.size) && (run.has_number || !is_dotted);
        }
        if (is_suffix) {
            clone = run.is_piece || clone == TP_SPLIT_CLONE ? TP_SPLIT_CLONE : TP_WHOLE_CLONE;
            next += run.size;
            continue;
        }
        is_dotted = *next == '.' || (is_dotted && *next != '`'); /* libc.so.6`malloc */
        for (size_t left = TP_MAX(run.size, 1); left > 0; left--)
            text[kept++] = *next++;
    }
    name->size = kept;
    return clone;
}
