#include "catalog/catalog.h"

#include "base/text.h"
#include "catalog/entries.h"

bool tp_is_readable(const struct tp_format *format)
{
    return format->tool != NULL || format->resolving != NULL;
}

const struct tp_sink *tp_sink_for_path(const char *path)
{
    for (const char *dot = strchr(tp_base_name(path), '.'); dot != NULL;
         dot = strchr(dot + 1, '.')) {
        for (const struct tp_sink *const *sink = tp_sinks; *sink != NULL; sink++) {
            if (tp_place_in_list((*sink)->suffixes, dot) != 0)
                return *sink;
        }
    }
    return NULL;
}

const char *tp_driver_name_of(const struct tp_option_spec *option)
{
    return option->driver_name != NULL ? option->driver_name : option->name;
}

/* Options are compared by name, so that two folders may each declare the same one. */
static bool has_option(const struct tp_option_specs *list, const struct tp_option_spec *option)
{
    for (size_t i = 0; i < list->count; i++) {
        if (tp_equal(tp_driver_name_of(list->items[i]), tp_driver_name_of(option)))
            return true;
    }
    return false;
}

static void add_options(struct tp_option_specs *list, const char *wanted_tool, const char *tool,
                        const struct tp_option_spec *const *options)
{
    if (tool == NULL || (wanted_tool != NULL && !tp_equal(tool, wanted_tool)))
        return;
    for (; options != NULL && *options != NULL; options++) {
        if (!has_option(list, *options))
            TP_PUSH(list, *options);
    }
}

struct tp_option_specs tp_options_of(const char *tool)
{
    struct tp_option_specs list = {0};

    for (const struct tp_format *const *format = tp_formats; *format != NULL; format++) {
        add_options(&list, tool, (*format)->tool, TP_OPTIONS(&tp_label_option));
        add_options(&list, tool, (*format)->tool, (*format)->options);
    }
    for (const struct tp_filter *const *filter = tp_filters; *filter != NULL; filter++)
        add_options(&list, tool, (*filter)->tool, (*filter)->options);
    for (const struct tp_sink *const *sink = tp_sinks; *sink != NULL; sink++)
        add_options(&list, tool, (*sink)->tool, (*sink)->options);
    return list;
}

bool tp_tool_takes(const char *tool, const struct tp_option_spec *option)
{
    struct tp_option_specs list = tp_options_of(tool);
    bool takes = has_option(&list, option);

    free(list.items);
    return takes;
}
