#include "sinks/common/json.h"

#include <math.h>

#include "base/text.h"
#include "profile/amounts.h"
#include "stream/warning.h"

json_t *tp_json_document(const struct tp_profile *profile, const struct tp_measure *measure)
{
    return json_pack("{ss ss ss}", "event", profile->events.items[measure->event].about.name,
                     "weight", tp_weight_names[measure->weight], "unit", measure->unit);
}

json_t *tp_json_decimal(double value)
{
    const double parts = 1000, largest_exact = 0x1p53;

    value = round(value * parts) / parts;
    if (value == round(value) && fabs(value) <= largest_exact)
        return json_integer((json_int_t)value);
    return json_real(value);
}

static json_t *printable(const char *string)
{
    struct tp_buffer text = {0};

    tp_append_printable(&text, string);

    json_t *value = json_string(tp_buffer_string(&text));

    tp_buffer_deinit(&text);
    return value;
}

void tp_json_finish(json_t *document, const struct tp_loss_counters *losses, FILE *file)
{
    json_t *list = json_array();

    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss_counter *counter = &losses->list.items[i];
        bool warns = counter->cause.severity == TP_WARNING;
        char *message = tp_warning_message(counter);
        json_t *loss = json_object();

        json_object_set_new(loss, "stage", printable(counter->stage));
        json_object_set_new(loss, "cause", printable(counter->cause.name));
        json_object_set_new(loss, "severity", json_string(warns ? "warning" : "note"));
        json_object_set_new(loss, "message", printable(message));
        json_object_set_new(loss, "detail", printable(counter->detail));
        json_object_set_new(loss, "count", json_integer((json_int_t)counter->count));
        json_array_append_new(list, loss);
        free(message);
    }
    json_object_set_new(document, "losses", list);

    /* A failed write shows when the output is committed. */
    if (json_dumpf(document, file, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) != 0 && !ferror(file))
        tp_out_of_memory();
    putc('\n', file);
    json_decref(document);
}
