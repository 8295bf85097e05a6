#include "sinks/common/json.h"

#include <math.h>

#include "base/text.h"
#include "profile/amounts.h"
#include "stream/warning.h"

struct tp_json_writer *tp_json_document(const struct tp_profile *profile,
                                        const struct tp_measure *measure, FILE *file)
{
    struct tp_json_writer *json = tp_json_writer_open(file, TP_JSON_INDENTED);

    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "event", profile->events.items[measure->event].about.name);
    tp_json_put_text(json, "weight", tp_weight_names[measure->weight]);
    tp_json_put_text(json, "unit", measure->unit);
    return json;
}

double tp_rounded(double value)
{
    const double parts = 1000;

    return round(value * parts) / parts + 0.0; /* The sum turns -0 into 0. */
}

static void put_printable(struct tp_json_writer *json, const char *key, const char *string)
{
    struct tp_buffer text = {0};

    tp_append_printable(&text, string);
    tp_json_put_text(json, key, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

void tp_json_finish(struct tp_json_writer *json, const struct tp_loss_counters *losses)
{
    tp_json_begin_array(json, "losses");
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss_counter *counter = &losses->list.items[i];
        bool warns = counter->cause.severity == TP_WARNING;
        char *message = tp_warning_message(counter);

        tp_json_begin_object(json, NULL);
        put_printable(json, "stage", counter->stage);
        put_printable(json, "cause", counter->cause.name);
        tp_json_put_text(json, "severity", warns ? "warning" : "note");
        put_printable(json, "message", message);
        put_printable(json, "detail", counter->detail);
        tp_json_put_integer(json, "count", (int64_t)counter->count);
        tp_json_end_object(json);
        free(message);
    }
    tp_json_end_array(json);
    tp_json_end_object(json);
    tp_json_writer_close(json);
}
