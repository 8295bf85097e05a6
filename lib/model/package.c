#include "model/package.h"

#include "base/text.h"
#include "model/name_syntax.h"

static struct tp_package between(const char *start, const char *end)
{
    return (struct tp_package){.start = start, .length = end == NULL ? 0 : (size_t)(end - start)};
}

/* Returns the last `character` in [start, end), or NULL. */
static const char *find_last(const char *start, const char *end, char character)
{
    while (end > start) {
        if (*--end == character)
            return end;
    }
    return NULL;
}

/* `net/http.(*conn).serve` */
static struct tp_package go_package(const char *name)
{
    const char *slash = find_last(name, name + strcspn(name, "(["), '/');

    return between(name, strchr(slash == NULL ? name : slash, '.'));
}

/* `java.util.Map.get`, which ends at `end` */
static struct tp_package java_package(const char *name, const char *end)
{
    const char *method = find_last(name, end, '.');

    return between(name, method == NULL ? NULL : find_last(name, method, '.'));
}

/* `<app::Row as core::fmt::Debug>::fmt` belongs to the first crate that it names. */
static struct tp_package rust_impl_package(const char *name)
{
    const char *end = strstr(name, "::"), *start = end;

    while (start != NULL && start > name && tp_is_in_word(start[-1]))
        start--;
    return start == NULL ? between(name, NULL) : between(start, end);
}

/* Brackets that never close take the rest of the name. */
static const char *skip_brackets(const char *text)
{
    const char *end = tp_skip_brackets(text);

    return end != NULL ? end : text + strlen(text);
}

/* Returns the qualified name, which lies after any return type and before the parameters. */
static struct tp_package qualified_name(const char *name)
{
    const char *start = name, *at = name;

    while (*at != '\0' && !tp_starts_with(at, " [") && !tp_starts_with(at, " (.")) {
        if (tp_is_word_at(name, at, "operator"))
            break;
        if (tp_is_word_at(name, at, "decltype") && strchr(at, '(') != NULL)
            at = skip_brackets(strchr(at, '('));
        else if (*at == '<' || tp_starts_with(at, TP_ANONYMOUS_NAMESPACE))
            at = skip_brackets(at);
        else if (tp_starts_with(at, " (*") || tp_starts_with(at, " (&"))
            start = at += strlen(" (*"); /* it returns a pointer to a function or an array */
        else if (*at == '(' ||
                 (tp_starts_with(at, " (") && !tp_starts_with(at + 1, TP_ANONYMOUS_NAMESPACE)))
            break;
        else if (*at++ == ' ')
            start = at;
    }
    return between(start, at);
}

/* After a dot in native code, these mark a compiler's copy of a C function, or a file. */
static bool is_no_go_function(const char *word)
{
    static const char *const words[] = {
        "cold",   "part",   "constprop", "isra",        "lto_priv", "localalias", "clone", "llvm",
        "avx",    "avx2",   "avx512f",   "sse4_2",      "default",  "resolver",   "so",    "ko",
        "__uniq", "__part", "_omp_fn",   "specialized", "argelim",  "argprom",    "cfi",   "cfi_jt",
    };
    size_t size = strcspn(word, ".");

    for (size_t i = 0; i < TP_COUNT_OF(words); i++) {
        if (strlen(words[i]) == size && strncmp(word, words[i], size) == 0)
            return true;
    }
    return !isalpha((unsigned char)*word) && *word != '(' && *word != '_';
}

/* Native code with dots in its name is Go, or Java that was compiled ahead of time or came as
 * folded text. Java's classes start with a capital, and Go's packages do not. */
static struct tp_package dotted_package(const char *name, const char *end)
{
    end = name + TP_MIN((size_t)(end - name), strcspn(name, "["));

    const char *slash = find_last(name, end, '/');
    const char *last_part = slash == NULL ? name : slash + 1;
    const char *dot = memchr(last_part, '.', (size_t)(end - last_part));

    if (dot == NULL || !isalnum((unsigned char)*name) || name + strcspn(name, ":@!`") < end)
        return between(name, NULL);
    if (isupper((unsigned char)*last_part))
        return between(name, slash);

    struct tp_package java = java_package(name, end);
    const char *method = find_last(name, end, '.') + 1;
    bool is_closure = tp_starts_with(method, "func") && isdigit((unsigned char)method[4]);

    if (slash == NULL && java.length > 0 && isupper((unsigned char)name[java.length + 1]) &&
        islower((unsigned char)dot[1]) && !is_closure)
        return java;
    return between(name, slash == NULL && is_no_go_function(dot + 1) ? NULL : dot);
}

struct tp_package tp_package_of(const char *name, const char *file, enum tp_frame_type type)
{
    if (tp_ends_with(file, ".go"))
        return go_package(name);
    if (tp_ends_with(file, ".js") || tp_ends_with(file, ".mjs"))
        return between(name, NULL);
    if (*name == '<')
        return rust_impl_package(name);

    struct tp_package qualified = qualified_name(name);
    const char *start = qualified.start, *end = start + qualified.length;
    const char *scope = strstr(start, "::");

    if (scope != NULL && scope < end)
        return between(start, *start == '(' ? NULL : start + strcspn(start, "<:"));
    if (type == TP_FRAME_KERNEL || strstr(start, "+0x") != NULL) /* `libc.so.6+0x10` has no name */
        return between(start, NULL);
    if (type != TP_FRAME_NATIVE)
        return java_package(start, end);

    /* The type arguments of a Go function can hold spaces. */
    return dotted_package(name + strcspn(name, "[") < start ? name : start, end);
}
