/* The report as CSV and as JSON. Both come from the same rows, so their fields agree. */

#include <inttypes.h>

#include "profile/amounts.h"
#include "sinks/common/json.h"
#include "sinks/report/report.h"

/* Takes a row's fields as JSON if `json` is set, and otherwise as a line of CSV. */
struct row_writer {
    struct tp_json_writer *json;
    FILE *file;
    bool is_heading; /* the line holds the keys in place of the values */
    bool has_field;
};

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

/* Returns whether the value is still to be written. */
static bool begin_csv_field(struct row_writer *row, const char *key)
{
    fprintf(row->file, "%s%s", row->has_field ? "," : "", row->is_heading ? key : "");
    row->has_field = true;
    return !row->is_heading;
}

static void put_text(struct row_writer *row, const char *key, const char *text)
{
    if (row->json != NULL)
        tp_json_put_text(row->json, key, text);
    else if (begin_csv_field(row, key))
        write_csv_text(text, row->file);
}

static void put_integer(struct row_writer *row, const char *key, int64_t value)
{
    if (row->json != NULL)
        tp_json_put_integer(row->json, key, value);
    else if (begin_csv_field(row, key))
        fprintf(row->file, "%" PRId64, value);
}

static void put_percent(struct row_writer *row, const char *key, int64_t part, double whole)
{
    double percent = tp_rounded(tp_percent((double)part, whole));

    if (row->json != NULL)
        tp_json_put_real(row->json, key, percent);
    else if (begin_csv_field(row, key))
        fprintf(row->file, "%.15g", percent);
}

static void put_sums(struct row_writer *row, enum tp_weight weight, const struct tp_sums *sums)
{
    char key[sizeof "total_instructions"];

    snprintf(key, sizeof key, "self_%s", tp_weight_names[weight]);
    put_integer(row, key, tp_amount(&sums->self, weight));
    snprintf(key, sizeof key, "total_%s", tp_weight_names[weight]);
    put_integer(row, key, tp_amount(&sums->total, weight));
}

static void write_row(struct row_writer row, const struct tp_report *report,
                      const struct tp_group *group, const double whole[TP_WEIGHT_COUNT])
{
    struct tp_measures measures = tp_measures_of(report->profile, report->measure.event);
    int64_t self = tp_amount(&group->sums.self, report->measure.weight);
    int64_t total = tp_amount(&group->sums.total, report->measure.weight);

    if (row.json != NULL)
        tp_json_begin_object(row.json, NULL);
    put_text(&row, "name", group->name);
    put_text(&row, "detail", group->detail);
    put_integer(&row, "self", self);
    put_percent(&row, "self_percent", self, whole[report->measure.weight]);
    put_integer(&row, "total", total);
    put_percent(&row, "total_percent", total, whole[report->measure.weight]);
    put_text(&row, "unit", report->measure.unit);
    for (int m = 0; m < measures.count; m++)
        put_sums(&row, measures.items[m].weight, &group->sums);
    if (row.json != NULL)
        tp_json_end_object(row.json);
    else
        putc('\n', row.file);
}

/* Returns the groups to write, in order. */
static struct tp_groups rank(const struct tp_report *report, const struct tp_ranking *ranking)
{
    struct tp_groups groups = tp_groups_of(report->profile, &ranking->grouping);

    tp_groups_sort(&groups, report->measure.weight, ranking->by_total, report->top);
    groups.list.count = TP_MIN(groups.list.count, report->top);
    return groups;
}

void tp_write_report_csv(const struct tp_report *report, const struct tp_ranking *ranking,
                         FILE *file)
{
    const struct tp_group blank = {.name = "", .detail = ""};
    struct tp_groups groups = rank(report, ranking);

    write_row((struct row_writer){.file = file, .is_heading = true}, report, &blank, groups.whole);
    for (size_t i = 0; i < groups.list.count; i++)
        write_row((struct row_writer){.file = file}, report, &groups.list.items[i], groups.whole);
    tp_groups_deinit(&groups);
}

void tp_write_report_json(const struct tp_report *report, const struct tp_ranking *ranking,
                          FILE *file)
{
    const struct tp_profile *profile = report->profile;
    const struct tp_profile_event *event = &profile->events.items[report->measure.event];
    struct tp_json_writer *json = tp_json_document(profile, &report->measure, file);
    struct tp_groups groups = rank(report, ranking);

    tp_json_begin_array(json, "inputs");
    for (size_t i = 0; i < profile->recordings.count; i++)
        tp_json_put_text(json, NULL, profile->recordings.items[i]);
    tp_json_end_array(json);
    tp_json_put_integer(json, "input_count", (int64_t)profile->recording_count);
    tp_json_put_integer(json, "duration_ns", profile->duration);
    tp_json_put_integer(json, "total", tp_amount(&event->sum, report->measure.weight));
    tp_json_put_integer(json, "count", event->sum.count);
    tp_json_put_bool(json, "appearances", event->about.appearances);
    tp_json_put_text(json, "by", tp_group_key_names[ranking->grouping.key]);
    tp_json_begin_array(json, "rows");
    for (size_t i = 0; i < groups.list.count; i++)
        write_row((struct row_writer){.json = json}, report, &groups.list.items[i], groups.whole);
    tp_json_end_array(json);
    tp_json_finish(json, report->losses);
    tp_groups_deinit(&groups);
}
