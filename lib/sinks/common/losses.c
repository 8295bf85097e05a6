#include "sinks/common/losses.h"

#include "stream/warning.h"

static void print_counters(const struct tp_loss_counters *losses, enum tp_severity severity,
                           const char *heading, FILE *file)
{
    struct tp_buffer text = {0};

    for (size_t i = 0; i < losses->list.count; i++) {
        if (losses->list.items[i].cause.severity == severity) {
            tp_append_string(&text, "  ");
            tp_append_warning(&text, &losses->list.items[i]);
            tp_append_byte(&text, '\n');
        }
    }
    if (text.size > 0)
        fprintf(file, "\n%s\n%s", heading, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

void tp_print_losses(const struct tp_loss_counters *losses, FILE *file)
{
    print_counters(losses, TP_WARNING, "Lost or damaged", file);
    print_counters(losses, TP_NOTE, "Notes", file);
}
