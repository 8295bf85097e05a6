#include "driver/options.h"

struct tp_option *tp_stage_options(bool (*accept)(const struct tp_option_spec *spec))
{
    struct tp_option_specs specs = tp_options_of(NULL);
    struct tp_option *table = tp_alloc(specs.count + 1, sizeof *table);
    size_t count = 0;

    for (size_t i = 0; i < specs.count; i++) {
        const struct tp_option_spec *spec = specs.items[i];

        if (accept == NULL || accept(spec))
            table[count++] = (struct tp_option){
                .name = tp_driver_name_of(spec), .spec = spec, .type = TP_OPTION_KEPT};
    }
    free(specs.items);
    return table;
}

const char *tp_spell_option(struct tp_arena *arena, const char *name, const char *value)
{
    return value != NULL ? tp_arena_format(arena, "--%s=%s", name, value)
                         : tp_arena_format(arena, "--%s", name);
}
