#include "model/event_name.h"

#include <strings.h>

#include "base/text.h"
#include "stream/records.h"

#define ANY_CORE "cpu"
#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

enum match { NO_MATCH, SHORTER_SPELLING, SAME_BUT_FOR_CASE, SAME };

struct part {
    const char *start;
    size_t size;
};

/* A part that the name lacks is empty. */
struct parts {
    struct part pmu;
    struct part plain;
    struct part between_slashes;
    struct part modifiers;
    struct part repeat; /* #N */
};

static struct part part_between(const char *start, const char *end)
{
    return (struct part){start, (size_t)(end - start)};
}

static bool part_starts_with(struct part part, const char *prefix)
{
    return part.size >= strlen(prefix) && strncasecmp(part.start, prefix, strlen(prefix)) == 0;
}

static bool part_is(struct part part, const char *word)
{
    return part.size == strlen(word) && part_starts_with(part, word);
}

static bool part_is_among(struct part part, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (part_is(part, words[i]))
            return true;
    }
    return false;
}

/* A term sets a value, names an ETM sink, or is one of perf's few switches. */
static bool is_term(struct part item)
{
    static const char *const switches[] = {
        "inherit", "no-inherit", "overwrite", "no-overwrite", "percore", "aux-output", "time",
    };

    return item.size == 0 || item.start[0] == '@' || memchr(item.start, '=', item.size) != NULL ||
           part_is_among(item, switches, TP_COUNT_OF(switches));
}

/* Arm's PMUs are named after the design of the core. Our perf reader writes cpu_typeN for a kind
 * that the recording does not name. */
static bool is_kind_of_core(struct part pmu)
{
    static const char *const intel[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    static const char *const prefixes[] = {"cpu_type", "armv7_", "armv8_", "armv9_", "apple_"};

    for (size_t i = 0; i < TP_COUNT_OF(prefixes); i++) {
        if (part_starts_with(pmu, prefixes[i]))
            return true;
    }
    return part_is_among(pmu, intel, TP_COUNT_OF(intel));
}

static void split_at_slashes(struct parts *parts, const char *name, const char *opening,
                             const char *closing)
{
    struct part head = part_between(name, opening);

    parts->between_slashes = part_between(opening + 1, closing);
    for (const char *next = opening + 1; next < closing;) {
        struct part item = {next, strcspn(next, ",/")};

        if (!is_term(item)) {
            parts->pmu = head;
            parts->plain = item;
            return;
        }
        next += item.size + 1;
    }

    /* Either the head is the event, or the terms are a raw code for the processor. */
    if (is_kind_of_core(head) || part_is(head, ANY_CORE)) {
        parts->pmu = head;
        parts->plain = parts->between_slashes;
    } else {
        parts->plain = head;
    }
}

/* Moves what follows a colon from the plain name to the modifiers, unless it is a tracepoint's. */
static void split_at_colon(struct parts *parts)
{
    const char *start = parts->plain.start;
    const char *end = start + parts->plain.size;
    const char *letters = end;

    while (letters > start && strchr(MODIFIER_LETTERS, letters[-1]) != NULL)
        letters--;
    if (letters > start && letters[-1] == ':') {
        parts->plain = part_between(start, letters - 1);
        parts->modifiers = part_between(letters, end);
    }
}

static struct parts split(const char *name)
{
    const struct part none = {"", 0};
    const char *end = name + strlen(name);
    const char *mark = strrchr(name, '#');
    struct parts parts = {none, none, none, none, none};

    if (mark != NULL && mark[1] != '\0' && mark + 1 + strspn(mark + 1, "0123456789") == end) {
        parts.repeat = part_between(mark, end);
        end = mark;
    }

    const char *opening = strchr(name, '/');
    const char *closing = strrchr(name, '/');

    if (opening != closing) {
        split_at_slashes(&parts, name, opening, closing);
        parts.modifiers = part_between(closing + 1 + (closing[1] == ':'), end);
    } else {
        parts.plain = part_between(name, end);
    }
    split_at_colon(&parts); /* some versions of perf write cpu_core/cycles:P/ */
    return parts;
}

char *tp_summed_event_name(const char *name, const char *wanted)
{
    struct part pmu = split(name).pmu;

    if (is_kind_of_core(pmu) && (wanted == NULL || !is_kind_of_core(split(wanted).pmu)))
        return tp_format(ANY_CORE "%s", name + pmu.size);
    return tp_strdup(name[0] != '\0' ? name : "samples");
}

bool tp_is_scheduler_event(const char *name)
{
    static const char *const names[] = {"context-switches", "cs",          "cpu-migrations",
                                        "migrations",       "offcpu-time", "cgroup-switches"};
    struct part plain = split(name).plain;

    /* Perfetto spells a tracepoint with a slash, or without its group. */
    return part_is_among(plain, names, TP_COUNT_OF(names)) || part_starts_with(plain, "sched:") ||
           part_starts_with(plain, "sched/") || part_starts_with(plain, "sched_");
}

static bool same_but_for_case(struct part a, struct part b)
{
    return a.size == b.size && strncasecmp(a.start, b.start, a.size) == 0;
}

static bool is_absent_or_same(struct part wanted, struct part part)
{
    return wanted.size == 0 ||
           (wanted.size == part.size && memcmp(wanted.start, part.start, part.size) == 0);
}

/* The case of a modifier matters: p is not P. */
static bool has_modifiers(struct part modifiers, struct part wanted)
{
    for (size_t i = 0; i < wanted.size; i++) {
        if (memchr(modifiers.start, wanted.start[i], modifiers.size) == NULL)
            return false;
    }
    return true;
}

/* Tells whether the event has the plain name, and every other part that `wanted` spells out. */
static bool is_shorter_spelling(struct parts event, struct parts wanted)
{
    bool gives_terms = wanted.between_slashes.size > 0 &&
                       (wanted.pmu.size == 0 ||
                        memchr(wanted.between_slashes.start, ',', wanted.between_slashes.size));

    return same_but_for_case(event.plain, wanted.plain) &&
           is_absent_or_same(wanted.pmu, event.pmu) &&
           (!gives_terms || is_absent_or_same(wanted.between_slashes, event.between_slashes)) &&
           has_modifiers(event.modifiers, wanted.modifiers) &&
           is_absent_or_same(wanted.repeat, event.repeat);
}

static enum match match_of(const char *name, const char *wanted)
{
    if (tp_equal(name, wanted))
        return SAME;
    if (strcasecmp(name, wanted) == 0)
        return SAME_BUT_FOR_CASE;
    return is_shorter_spelling(split(name), split(wanted)) ? SHORTER_SPELLING : NO_MATCH;
}

void tp_event_search_add(struct tp_event_search *search, const char *name)
{
    char *summed = tp_summed_event_name(name, search->wanted);

    tp_intern_string(&search->names, summed);
    free(summed);
}

/* Lists the names whose match is at least as good as the one given. The caller frees the list. */
static char *list_names(const struct tp_event_search *search, enum match least)
{
    struct tp_buffer list = {0};

    for (uint32_t id = 1; id <= search->names.keys.count; id++) {
        const char *name = tp_interned(&search->names, id);

        if (match_of(name, search->wanted) >= least)
            tp_append_format(&list, "%s%s", list.size > 0 ? ", " : "", name);
    }
    return tp_buffer_string(&list);
}

bool tp_event_search_settle(struct tp_event_search *search, struct tp_error *err)
{
    size_t counts[SAME + 1] = {0};
    enum match earlier = (enum match)search->best_match;
    enum match best = NO_MATCH;

    for (uint32_t id = 1; id <= search->names.keys.count; id++) {
        enum match match = match_of(tp_interned(&search->names, id), search->wanted);

        counts[match]++;
        best = TP_MAX(best, match);
    }
    if (best != NO_MATCH && (counts[best] > 1 || (earlier != NO_MATCH && earlier != best))) {
        char *names = list_names(search, earlier != NO_MATCH ? earlier : best);

        tp_error_set(err, "--event %s is ambiguous: it could be %s", search->wanted, names);
        free(names);
        return false;
    }
    search->best_match = (int)best;
    return true;
}

bool tp_event_search_stream(struct tp_event_search *search, const struct tp_stream *stream,
                            struct tp_error *err)
{
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++)
        tp_event_search_add(search, tp_event_of(stream, id)->name);
    return tp_event_search_settle(search, err);
}

bool tp_event_search_accepts(const struct tp_event_search *search, const char *name)
{
    char *summed = tp_summed_event_name(name, search->wanted);
    enum match match = match_of(summed, search->wanted);

    free(summed);
    return match != NO_MATCH && (int)match == search->best_match;
}

bool tp_event_search_check_found(const struct tp_event_search *search, struct tp_error *err)
{
    if (search->best_match != NO_MATCH)
        return true;
    if (search->names.keys.count == 0)
        return tp_fail(err, "there is no event %s, nor any other", search->wanted);

    char *names = list_names(search, NO_MATCH);

    tp_error_set(err, "there is no event %s; --event takes %s", search->wanted, names);
    free(names);
    return false;
}

void tp_event_search_deinit(struct tp_event_search *search)
{
    tp_interner_deinit(&search->names);
}

bool tp_is_cpu_time_event(const char *name)
{
    if (strstr(name, "cpu-clock") != NULL || strstr(name, "task-clock") != NULL)
        return true;
    return strstr(name, "cycles") != NULL && strstr(name, "stall") == NULL;
}
