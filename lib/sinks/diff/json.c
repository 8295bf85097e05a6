/* The comparison as JSON. */
#include "sinks/common/json.h"
#include "sinks/diff/show.h"

static void put_change(struct tp_json_writer *json, const struct tp_change *change)
{
    const struct tp_spread *sides = change->sides;

    if (change->name != NULL)
        tp_json_put_text(json, "name", change->name);
    tp_json_put_real(json, "base", tp_rounded(sides[TP_BASE].mean));
    tp_json_put_real(json, "new", tp_rounded(sides[TP_NEW].mean));
    tp_json_put_real(json, "change", tp_rounded(tp_growth(change)));
    tp_json_put_real(json, "percent", tp_rounded(tp_growth_percent(change)));
    tp_json_put_real(json, "base_deviation", tp_rounded(tp_deviation(&sides[TP_BASE])));
    tp_json_put_real(json, "new_deviation", tp_rounded(tp_deviation(&sides[TP_NEW])));
    tp_json_put_bool(json, "noise", tp_is_noise(change));
}

static void put_changes(struct tp_json_writer *json, const char *key,
                        const struct tp_changes *changes, size_t top)
{
    size_t count = tp_count_changed(changes);

    tp_json_begin_array(json, key);
    for (size_t i = 0; i < TP_MIN(count, top); i++) {
        tp_json_begin_object(json, NULL);
        put_change(json, &changes->items[i]);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

static void put_inputs(struct tp_json_writer *json, const char *key,
                       const struct tp_comparison *comparison, enum tp_side side)
{
    tp_json_begin_array(json, key);
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct tp_compared_run *run = comparison->runs.items[i];

        if (run->side == side)
            tp_json_put_text(json, NULL, run->profile.inputs.items[0]);
    }
    tp_json_end_array(json);
}

static void put_breaches(struct tp_json_writer *json, const struct tp_breaches *breaches)
{
    tp_json_begin_array(json, "failures");
    for (size_t i = 0; i < breaches->count; i++) {
        tp_json_begin_object(json, NULL);
        put_change(json, breaches->items[i].change);
        tp_json_put_text(json, "gate", breaches->items[i].kind);
        tp_json_put_real(json, "limit", tp_rounded(breaches->items[i].limit));
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

void tp_write_comparison_json(const struct tp_diff_report *report, FILE *file)
{
    const struct tp_comparison *comparison = report->comparison;
    const struct tp_compared_run *first = comparison->runs.items[0];
    struct tp_json_writer *json = tp_json_document(&first->profile, &first->measure, file);

    put_inputs(json, "base_inputs", comparison, TP_BASE);
    put_inputs(json, "new_inputs", comparison, TP_NEW);
    tp_json_put_bool(json, "normalized", comparison->normalize);
    tp_json_begin_object(json, "overall");
    put_change(json, &comparison->total);
    tp_json_end_object(json);
    put_changes(json, "self", &comparison->selves, report->top);
    put_changes(json, "total", &comparison->totals, report->top);
    put_changes(json, "threads", &comparison->threads, report->top);
    put_breaches(json, report->breaches);
    tp_json_finish(json, report->losses);
}
