#include "profile/namesakes.h"

#include "base/text.h"

#define GLOBAL_SCOPE "[global]"

/* What is known of the functions of one name. */
struct name {
    bool has_global;
    bool has_several;
    const char *first_scope;
};

struct survey {
    struct tp_map numbers; /* of names */
    TP_VEC(struct name) names;
    struct tp_interner statics; /* pairs of a name and a scope */
};

static struct name *name_of(struct survey *survey, const struct tp_function *function)
{
    uint32_t number = tp_map_number(&survey->numbers, (uintptr_t)function->name);

    TP_EXTEND(&survey->names, number);
    return &survey->names.items[number - 1];
}

/* Returns the source file of a static function, or NULL for a global one.
 *
 * A clone or an inlined copy has a local symbol even if its function is global. It belongs to that
 * file's static function if there is one, else to the global one. If the profile has neither, it
 * is taken for static, unless it is in a class or namespace, whose code comes from headers. */
static const char *scope_of(struct survey *survey, const struct tp_function *function)
{
    const char *key[] = {function->name, function->scope};

    if (*function->scope == '\0' || tp_equal(function->scope, GLOBAL_SCOPE))
        return NULL;
    if (!function->is_copy || tp_intern_find(&survey->statics, key, sizeof key) != 0)
        return function->scope;

    bool is_member = strstr(function->name, "::") != NULL &&
                     strstr(function->name, "(anonymous namespace)") == NULL;

    return is_member || name_of(survey, function)->has_global ? NULL : function->scope;
}

static void note_symbol(struct survey *survey, const struct tp_function *function)
{
    const char *key[] = {function->name, function->scope};

    if (tp_equal(function->scope, GLOBAL_SCOPE))
        name_of(survey, function)->has_global = true;
    else if (!function->is_copy && *function->scope != '\0')
        tp_intern(&survey->statics, key, sizeof key);
}

const char **tp_telling_scopes(const struct tp_profile *profile)
{
    const struct tp_function *functions = profile->functions.items;
    const char **scopes = tp_alloc(profile->functions.count, sizeof *scopes);
    struct survey survey = {0};

    for (size_t i = 0; i < profile->functions.count; i++)
        note_symbol(&survey, &functions[i]);
    for (size_t i = 0; i < profile->functions.count; i++) {
        scopes[i] = scope_of(&survey, &functions[i]);
        if (scopes[i] == NULL)
            continue;

        struct name *name = name_of(&survey, &functions[i]);

        if (name->first_scope == NULL)
            name->first_scope = scopes[i];
        name->has_several |= name->has_global || name->first_scope != scopes[i];
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (scopes[i] == NULL || !name_of(&survey, &functions[i])->has_several)
            scopes[i] = "";
    }
    tp_map_deinit(&survey.numbers);
    tp_interner_deinit(&survey.statics);
    free(survey.names.items);
    return scopes;
}

void tp_append_scoped_place(struct tp_buffer *text, const char *binary, const char *scope)
{
    if (*binary != '\0' && *scope != '\0')
        tp_append_format(text, "%s (%s)", binary, scope);
    else
        tp_append_string(text, *binary != '\0' ? binary : scope);
}
