#include "sinks/pprof/pprof_heading.h"

#include "base/text.h"
#include "model/pprof_notes.h"
#include "model/weights.h"

static int64_t number_in(const char *text)
{
    uint64_t number;

    return tp_parse_u64(text, 10, &number) && number <= INT64_MAX ? (int64_t)number : 0;
}

static const char *intern_printable(struct tp_interner *strings, const char *text)
{
    struct tp_buffer printable = {0};

    tp_append_printable(&printable, text);

    const char *kept = tp_intern_string(strings, tp_buffer_string(&printable));

    tp_buffer_deinit(&printable);
    return kept;
}

void tp_pprof_note_facts(struct tp_pprof_facts *facts, const struct tp_batch *batch,
                         struct tp_interner *strings)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_fact fact = tp_fact_at(batch, row);

        if (tp_equal(fact.key, TP_FACT_PERIOD_TYPE))
            facts->period.type = intern_printable(strings, fact.value);
        else if (tp_equal(fact.key, TP_FACT_PERIOD_UNIT))
            facts->period.unit = intern_printable(strings, fact.value);
        else if (tp_equal(fact.key, TP_FACT_PERIOD))
            facts->period.value = number_in(fact.value);
        else if (tp_equal(fact.key, TP_FACT_UNCOUNTED))
            facts->is_uncounted = true;
        else if (tp_equal(fact.key, TP_FACT_START_TIME) || tp_equal(fact.key, "clock_data_wall"))
            facts->wall_time = number_in(fact.value);
        else if (tp_equal(fact.key, "clock_data_time"))
            facts->clock_time = number_in(fact.value);
    }
}

/* Returns 0 if the stream does not tell. */
static int64_t start_of(const struct tp_gathering *gathering, const struct tp_pprof_facts *facts)
{
    const struct tp_header *header = &gathering->stream->header;
    const struct tp_hull *hull = &gathering->coverage.hull;
    int64_t start = tp_sum(header->origin, hull->start);

    if (facts->clock_time != 0 && hull->known)
        return tp_sum(facts->wall_time, tp_difference(start, facts->clock_time));
    return hull->known && tp_equal(header->clock, "realtime") ? start : facts->wall_time;
}

/* As pprof does when it merges profiles, this keeps the earliest start and the longest period. */
void tp_pprof_add_to_heading(struct tp_pprof_heading *heading, const struct tp_gathering *gathering,
                             const struct tp_pprof_facts *facts)
{
    struct tp_pprof_period *period = &heading->period;
    int64_t start = start_of(gathering, facts);

    if (heading->streams++ == 0) {
        *period = facts->period;
        heading->is_uncounted = true;
    }
    if (period->type != facts->period.type || period->unit != facts->period.unit ||
        period->unit == NULL)
        period->type = NULL;
    period->value = TP_MAX(period->value, facts->period.value);
    heading->is_uncounted &= facts->is_uncounted;
    heading->duration = tp_sum(heading->duration, tp_covered_duration(&gathering->coverage));
    if (start > 0 && (heading->start == 0 || start < heading->start))
        heading->start = start;
}
