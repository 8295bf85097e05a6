#include "driver/options.h"

#include "base/text.h"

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

char *tp_spell_option(const struct tp_given_option *given, bool for_stage)
{
    const char *name = for_stage ? given->spec->name : tp_driver_name_of(given->spec);

    return given->value != NULL ? tp_format("--%s=%s", name, given->value)
                                : tp_format("--%s", name);
}
