#include "filters/r8/lookup.h"

#include "base/text.h"
#include "filters/r8/signatures.h"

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
                           const char *descriptor)
{
    if (method->residual_descriptor != NULL)
        return tp_equal(method->residual_descriptor, descriptor);

    struct tp_buffer own = {0};

    tp_r8_append_descriptor(&own, &outermost(method->chains)->declaration, map);

    bool is_equal = tp_equal(tp_buffer_string(&own), descriptor);

    tp_buffer_deinit(&own);
    return is_equal;
}

/* The right descriptor counts for more than the right line. */
enum { FITS_LINE = 1, FITS_DESCRIPTOR = 2 };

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

struct tp_r8_answer tp_r8_look_up(struct tp_r8_map *map, const struct tp_r8_declaration *obfuscated,
                                  const char *descriptor, uint32_t line)
{
    struct tp_r8_class *owner = tp_r8_class_by_obfuscated(map, obfuscated->class_name);
    struct tp_r8_answer answer = {.owner = owner};
    const struct tp_r8_method *method =
        owner != NULL ? tp_r8_methods_named(map, owner, obfuscated->name) : NULL;
    const struct tp_r8_method *best = NULL; /* NULL also if several fit equally well */
    int best_fit = -1;

    for (; method != NULL; method = method->next) {
        int fit = chain_at(method, line) != NULL ? FITS_LINE : 0;

        if (descriptor[0] == '\0' || has_descriptor(map, method, descriptor))
            fit += FITS_DESCRIPTOR;
        if (fit > best_fit) {
            best = method;
            best_fit = fit;
            answer.function = function_of(method);
        } else if (fit == best_fit) {
            best = NULL;
            if (answer.function != NULL && !same_name(answer.function, function_of(method)))
                answer.function = NULL;
        }
    }
    answer.has_method = best_fit >= FITS_DESCRIPTOR;
    answer.is_sole = answer.has_method && best != NULL;
    if (best != NULL)
        place_on_line(&answer, best, line);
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
