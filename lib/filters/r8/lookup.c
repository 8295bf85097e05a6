#include "filters/r8/lookup.h"

#include "base/text.h"
#include "filters/r8/descriptor.h"
#include "filters/r8/members.h"

struct candidates {
    const struct tp_r8_method **items;
    size_t count;
    size_t capacity;
};

static const struct tp_r8_function *outermost(const struct tp_r8_chain *chain)
{
    return &chain->functions[chain->count - 1];
}

static bool same_name(const struct tp_r8_function *a, const struct tp_r8_function *b)
{
    return tp_r8_texts_equal(a->declaration.name, b->declaration.name) &&
           tp_r8_texts_equal(a->declaration.class_name, b->declaration.class_name);
}

/* The compiler makes lambda classes and bridges, numbers them anew in each build, and inlines the
 * code that they stand for. Returns that code if it is one function, else NULL. */
static const struct tp_r8_function *wrapped_function(const struct tp_r8_method *method)
{
    const struct tp_r8_function *wrapped = NULL;

    for (const struct tp_r8_chain *chain = method->chains; chain != NULL; chain = chain->next) {
        if (chain->count < 2) /* the wrapper's own casts and loads */
            continue;
        if (wrapped != NULL && !same_name(wrapped, outermost(chain) - 1))
            return NULL;
        wrapped = outermost(chain) - 1;
    }
    return wrapped;
}

static const struct tp_r8_function *function_of(const struct tp_r8_method *method)
{
    const struct tp_r8_function *wrapped = method->is_synthesized ? wrapped_function(method) : NULL;

    return wrapped != NULL ? wrapped : outermost(method->chains);
}

static const struct tp_r8_chain *chain_at(const struct tp_r8_method *method, uint32_t line)
{
    for (const struct tp_r8_chain *chain = method->chains; chain != NULL; chain = chain->next) {
        const struct tp_r8_range *range = &chain->obfuscated_lines;

        if (line != 0 && range->present && range->first <= line && line <= range->last)
            return chain;
    }
    return NULL;
}

static bool has_descriptor(const struct tp_r8_map *map, const struct tp_r8_method *method,
                           const char *descriptor, struct tp_buffer *room)
{
    if (method->residual_descriptor != NULL)
        return tp_equal(method->residual_descriptor, descriptor);
    room->size = 0;
    tp_r8_append_descriptor(room, &outermost(method->chains)->declaration, map);
    return tp_equal(tp_buffer_string(room), descriptor);
}

/* Each of these keeps the candidates that fit, unless none does. */

static bool narrow_by_descriptor(struct candidates *candidates, const struct tp_r8_map *map,
                                 const char *descriptor)
{
    struct tp_buffer room = {0};
    size_t kept = 0;

    for (size_t i = 0; i < candidates->count; i++) {
        if (has_descriptor(map, candidates->items[i], descriptor, &room))
            candidates->items[kept++] = candidates->items[i];
    }
    tp_buffer_deinit(&room);
    if (kept > 0)
        candidates->count = kept;
    return kept > 0;
}

static void narrow_by_line(struct candidates *candidates, uint32_t line)
{
    size_t kept = 0;

    for (size_t i = 0; i < candidates->count; i++) {
        if (chain_at(candidates->items[i], line) != NULL)
            candidates->items[kept++] = candidates->items[i];
    }
    if (kept > 0)
        candidates->count = kept;
}

static const struct tp_r8_function *agreed_function(const struct candidates *candidates)
{
    const struct tp_r8_function *function = function_of(candidates->items[0]);

    for (size_t i = 1; i < candidates->count; i++) {
        if (!same_name(function, function_of(candidates->items[i])))
            return NULL;
    }
    return function;
}

/* A method has one name on all its lines, so a chain counts only if it has that function. */
static void place_on_line(struct tp_r8_answer *answer, const struct tp_r8_method *method,
                          uint32_t line)
{
    const struct tp_r8_chain *chain = chain_at(method, line);

    for (size_t i = chain == NULL ? 0 : chain->count; i > 0; i--) {
        if (same_name(answer->function, &chain->functions[i - 1])) {
            answer->chain = chain;
            answer->function = &chain->functions[i - 1];
            return;
        }
    }
}

struct tp_r8_answer tp_r8_look_up(struct tp_r8_map *map, const struct tp_r8_query *query)
{
    struct tp_r8_class *owner = tp_r8_class_by_obfuscated(map, query->class_name);
    struct tp_r8_answer answer = {.match = TP_R8_LISTED, .owner = owner};
    struct candidates candidates = {0};

    if (owner == NULL)
        return (struct tp_r8_answer){.match = TP_R8_UNLISTED_CLASS};
    for (const struct tp_r8_method *method = tp_r8_methods_named(map, owner, query->name);
         method != NULL; method = method->next)
        TP_PUSH(&candidates, method);
    if (candidates.count == 0)
        return (struct tp_r8_answer){.match = TP_R8_UNLISTED_METHOD, .owner = owner};

    if (query->descriptor[0] != '\0' && !narrow_by_descriptor(&candidates, map, query->descriptor))
        answer.match = TP_R8_OTHER_DESCRIPTOR;
    narrow_by_line(&candidates, query->line);
    answer.function = agreed_function(&candidates);
    answer.is_sole = candidates.count == 1 && answer.match == TP_R8_LISTED;
    if (candidates.count == 1)
        place_on_line(&answer, candidates.items[0], query->line);
    free(candidates.items);
    return answer;
}

uint32_t tp_r8_source_line(const struct tp_r8_chain *chain, const struct tp_r8_function *function,
                           uint32_t line)
{
    const struct tp_r8_range *source = &function->source_lines;
    uint32_t step = line - chain->obfuscated_lines.first;

    if (!source->present)
        return line;
    if (source->last <= source->first)
        return source->first;
    return source->first + TP_MIN(step, source->last - source->first);
}
