#include "profile/package.h"

#include "base/text.h"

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

struct tp_package tp_package_of(const char *name, const char *file, enum tp_frame_type type)
{
    if (tp_ends_with(file, ".go"))
        return go_package(name);
    if (tp_ends_with(file, ".js") || tp_ends_with(file, ".mjs"))
        return between(name, NULL);
    name += strspn(name, "<"); /* Rust's `<Type as Trait>::method` */

    /* Leave out a return type before the name, and parameters after it. */
    const char *end = name + strcspn(name, "(<>");
    const char *space = find_last(name, end, ' ');
    const char *start = space == NULL ? name : space + 1;
    const char *scope = strstr(start, "::");

    if (scope != NULL && scope < end)
        return between(start, scope);

    /* `copy.part.0` is the compiler's copy of a C function, and `libc.so.6+0x10` has no name. */
    if (type == TP_FRAME_NATIVE || type == TP_FRAME_KERNEL || strstr(start, "+0x") != NULL)
        return between(start, NULL);

    const char *method = find_last(start, end, '.');

    return between(start, method == NULL ? NULL : find_last(start, method, '.'));
}
