/* The report for programs. Both forms come from the same rows, so their fields agree. */

#include "profile/amounts.h"
#include "sinks/common/json.h"
#include "sinks/report/report.h"

static void set_sums(json_t *row, const char *weight_name, enum tp_weight weight,
                     const struct tp_sums *sums)
{
    char key[sizeof "total_instructions"];

    snprintf(key, sizeof key, "self_%s", weight_name);
    json_object_set_new(row, key, json_integer(tp_amount(&sums->self, weight)));
    snprintf(key, sizeof key, "total_%s", weight_name);
    json_object_set_new(row, key, json_integer(tp_amount(&sums->total, weight)));
}

static json_t *row_of(const struct tp_report *report, const struct tp_group *group,
                      const double whole[TP_WEIGHT_COUNT])
{
    struct tp_measures measures = tp_measures_of(report->profile, report->measure.event);
    int64_t self = tp_amount(&group->sums.self, report->measure.weight);
    int64_t total = tp_amount(&group->sums.total, report->measure.weight);
    double all = whole[report->measure.weight];
    json_t *row = json_pack("{ss ss}", "name", group->name, "detail", group->detail);

    json_object_set_new(row, "self", json_integer(self));
    json_object_set_new(row, "self_percent", tp_json_decimal(tp_percent((double)self, all)));
    json_object_set_new(row, "total", json_integer(total));
    json_object_set_new(row, "total_percent", tp_json_decimal(tp_percent((double)total, all)));
    json_object_set_new(row, "unit", json_string(report->measure.unit));
    for (int m = 0; m < measures.count; m++) {
        enum tp_weight weight = measures.items[m].weight;

        set_sums(row, tp_weight_names[weight], weight, &group->sums);
    }
    return row;
}

/* Returns the groups to write, in order. */
static struct tp_groups rank(const struct tp_report *report, const struct tp_ranking *ranking)
{
    struct tp_groups groups = tp_groups_of(report->profile, &ranking->grouping);

    tp_groups_sort(&groups, report->measure.weight, ranking->by_total, report->top);
    groups.list.count = TP_MIN(groups.list.count, report->top);
    return groups;
}

/* A spreadsheet runs a field that starts like a formula, even in quotes. An apostrophe stops it. */
static void write_csv_text(const char *text, FILE *file)
{
    char first = text[strspn(text, " ")];
    bool is_formula = first != '\0' && strchr("=+-@", first) != NULL;
    bool is_quoted = is_formula || strpbrk(text, ",;\"") != NULL;

    fprintf(file, "%s%s", is_quoted ? "\"" : "", is_formula ? "'" : "");
    for (; *text != '\0'; text++) {
        if (*text == '"')
            putc('"', file);
        putc(*text, file);
    }
    fputs(is_quoted ? "\"" : "", file);
}

/* Writes a row's keys or its values, and releases it. */
static void write_csv_line(json_t *row, bool is_heading, FILE *file)
{
    const char *separator = "";

    for (void *field = json_object_iter(row); field; field = json_object_iter_next(row, field)) {
        const json_t *value = json_object_iter_value(field);

        fputs(separator, file);
        if (is_heading)
            fputs(json_object_iter_key(field), file);
        else if (json_is_string(value))
            write_csv_text(json_string_value(value), file);
        else if (json_is_integer(value))
            fprintf(file, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        else
            fprintf(file, "%.15g", json_real_value(value));
        separator = ",";
    }
    putc('\n', file);
    json_decref(row);
}

void tp_write_report_csv(const struct tp_report *report, const struct tp_ranking *ranking,
                         FILE *file)
{
    const struct tp_group blank = {.name = "", .detail = ""};
    struct tp_groups groups = rank(report, ranking);

    write_csv_line(row_of(report, &blank, groups.whole), true, file);
    for (size_t i = 0; i < groups.list.count; i++)
        write_csv_line(row_of(report, &groups.list.items[i], groups.whole), false, file);
    tp_groups_deinit(&groups);
}

void tp_write_report_json(const struct tp_report *report, const struct tp_ranking *ranking,
                          FILE *file)
{
    const struct tp_profile *profile = report->profile;
    const struct tp_profile_event *event = &profile->events.items[report->measure.event];
    json_t *document = tp_json_document(profile, &report->measure);
    json_t *inputs = json_array(), *rows = json_array();
    struct tp_groups groups = rank(report, ranking);

    for (size_t i = 0; i < profile->recordings.count; i++)
        json_array_append_new(inputs, json_string(profile->recordings.items[i]));
    for (size_t i = 0; i < groups.list.count; i++)
        json_array_append_new(rows, row_of(report, &groups.list.items[i], groups.whole));

    json_object_set_new(document, "inputs", inputs);
    json_object_set_new(document, "input_count",
                        json_integer((json_int_t)profile->recording_count));
    json_object_set_new(document, "duration_ns", json_integer(profile->duration));
    json_object_set_new(document, "total",
                        json_integer(tp_amount(&event->sum, report->measure.weight)));
    json_object_set_new(document, "count", json_integer(event->sum.count));
    json_object_set_new(document, "appearances", json_boolean(event->about.appearances));
    json_object_set_new(document, "by", json_string(tp_group_key_names[ranking->grouping.key]));
    json_object_set_new(document, "rows", rows);
    tp_json_finish(document, report->losses, file);
    tp_groups_deinit(&groups);
}
