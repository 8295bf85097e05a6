/* The comparison for programs. */
#include <math.h>

#include "sinks/common/json.h"
#include "sinks/diff/show.h"

static json_t *change_json(const struct tp_change *change)
{
    const struct tp_spread *sides = change->sides;
    double percent = tp_growth_percent(change);
    json_t *row = json_object();

    if (change->name != NULL)
        json_object_set_new(row, "name", json_string(change->name));
    json_object_set_new(row, "base", tp_json_decimal(sides[TP_BASE].mean));
    json_object_set_new(row, "new", tp_json_decimal(sides[TP_NEW].mean));
    json_object_set_new(row, "change", tp_json_decimal(tp_growth(change)));
    json_object_set_new(row, "percent", isinf(percent) ? json_null() : tp_json_decimal(percent));
    json_object_set_new(row, "base_deviation", tp_json_decimal(tp_deviation(&sides[TP_BASE])));
    json_object_set_new(row, "new_deviation", tp_json_decimal(tp_deviation(&sides[TP_NEW])));
    json_object_set_new(row, "noise", json_boolean(tp_is_noise(change)));
    return row;
}

static json_t *changes_json(const struct tp_changes *changes, size_t top)
{
    size_t count = tp_count_changed(changes);
    json_t *rows = json_array();

    for (size_t i = 0; i < TP_MIN(count, top); i++)
        json_array_append_new(rows, change_json(&changes->items[i]));
    return rows;
}

static json_t *inputs_json(const struct tp_comparison *comparison, enum tp_side side)
{
    json_t *inputs = json_array();

    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct tp_compared_run *run = comparison->runs.items[i];

        if (run->side == side)
            json_array_append_new(inputs, json_string(run->profile.inputs.items[0]));
    }
    return inputs;
}

static json_t *breaches_json(const struct tp_breaches *breaches)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < breaches->count; i++) {
        json_t *row = change_json(breaches->items[i].change);

        json_object_set_new(row, "gate", json_string(breaches->items[i].kind));
        json_object_set_new(row, "limit", tp_json_decimal(breaches->items[i].limit));
        json_array_append_new(rows, row);
    }
    return rows;
}

void tp_write_comparison_json(const struct tp_diff_report *report, FILE *file)
{
    const struct tp_comparison *comparison = report->comparison;
    const struct tp_compared_run *first = comparison->runs.items[0];
    json_t *document = tp_json_document(&first->profile, &first->measure);

    json_object_set_new(document, "base_inputs", inputs_json(comparison, TP_BASE));
    json_object_set_new(document, "new_inputs", inputs_json(comparison, TP_NEW));
    json_object_set_new(document, "normalized", json_boolean(comparison->normalize));
    json_object_set_new(document, "overall", change_json(&comparison->total));
    json_object_set_new(document, "self", changes_json(&comparison->selves, report->top));
    json_object_set_new(document, "total", changes_json(&comparison->totals, report->top));
    json_object_set_new(document, "threads", changes_json(&comparison->threads, report->top));
    json_object_set_new(document, "failures", breaches_json(report->breaches));
    tp_json_finish(document, report->losses, file);
}
