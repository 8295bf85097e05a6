/* What the user asks of record-filter. */
#ifndef TP_FILTERS_SELECT_CRITERIA_H
#define TP_FILTERS_SELECT_CRITERIA_H

#include "base/loss.h"
#include "base/ranges.h"
#include "cli/options.h"
#include "filters/select/patterns.h"
#include "model/event_name.h"

struct tp_instant {
    bool given;
    bool absolute; /* on the stream's clock; otherwise from the stream's start */
    int64_t nanoseconds;
};

/* Names that must match in full. */
struct tp_wanted_names {
    struct tp_strings list;
    bool matched; /* one of them has matched so far */
};

/* Zeroed selects everything and changes nothing. */
struct tp_criteria {
    struct tp_instant start;
    struct tp_instant end;
    struct tp_patterns from;
    struct tp_patterns until;

    struct tp_patterns process;
    struct tp_patterns thread;
    struct tp_wanted_names labels;
    struct tp_wanted_names events; /* these may be plain names: see model/event_name.h */
    TP_VEC(struct tp_event_search) event_searches; /* one for each of them */
    struct tp_wanted_names kinds;
    TP_VEC(struct tp_interval) cpus;

    struct tp_patterns focus;
    struct tp_patterns ignore;
    struct tp_patterns hide;
    bool hides_art;
    bool folds_recursion;
};

void tp_criteria_deinit(struct tp_criteria *criteria);

/* Parses "1.5s" or "@123.4s", in the first `size` bytes of `text`. */
TP_MUST_USE bool tp_parse_instant(const char *text, size_t size, struct tp_instant *instant);

/* Adds the processors of a list such as "0,4-7". */
TP_MUST_USE bool tp_parse_cpus(const char *text, struct tp_criteria *criteria);

/* True if no names are wanted in particular. */
bool tp_wants_name(struct tp_wanted_names *wanted, const char *name);

/* Matches the --event names against the events of one more stream. Fails on an ambiguous
 * name. */
TP_MUST_USE bool tp_match_event_names(struct tp_criteria *criteria, const struct tp_stream *stream,
                                      struct tp_error *err);
bool tp_wants_event(struct tp_criteria *criteria, const char *name);

bool tp_wants_cpu(const struct tp_criteria *criteria, int32_t cpu);

/* Counts the selecting options that nothing has matched, which are usually misspelt. */
void tp_count_unmatched(const struct tp_criteria *criteria, struct tp_losses *losses);

static inline bool tp_has_from_or_until(const struct tp_criteria *criteria)
{
    return tp_patterns_given(&criteria->from) || tp_patterns_given(&criteria->until);
}

static inline bool tp_cuts_time(const struct tp_criteria *criteria)
{
    return criteria->start.given || criteria->end.given || tp_has_from_or_until(criteria);
}

static inline bool tp_names_threads(const struct tp_criteria *criteria)
{
    return tp_patterns_given(&criteria->thread) || tp_patterns_given(&criteria->process);
}

static inline bool tp_removes_frames(const struct tp_criteria *criteria)
{
    return tp_patterns_given(&criteria->hide) || criteria->hides_art || criteria->folds_recursion;
}

static inline bool tp_reads_stacks(const struct tp_criteria *criteria)
{
    return tp_patterns_given(&criteria->focus) || tp_patterns_given(&criteria->ignore) ||
           tp_removes_frames(criteria);
}

static inline bool tp_asks_anything(const struct tp_criteria *criteria)
{
    return tp_cuts_time(criteria) || tp_names_threads(criteria) || tp_reads_stacks(criteria) ||
           criteria->labels.list.count > 0 || criteria->events.list.count > 0 ||
           criteria->kinds.list.count > 0 || criteria->cpus.count > 0;
}

#endif
