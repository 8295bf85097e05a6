#include "sources/common/atrace.h"

#include "base/text.h"

static const struct tp_cause bad_marker = {
    .name = "systrace_parse_failure",
    .severity = TP_WARNING,
    .message = "{#atrace marker} {is|are} malformed, and {was|were} skipped.",
};

/* Removes and returns the text before the next `|`, or all that is left. */
static char *next_part(char **rest)
{
    static char nothing[] = "";

    return *rest != NULL ? strsep(rest, "|") : nothing;
}

/* Removes and returns the text after the last `|`, or NULL. A name may contain `|`, but a cookie
 * does not. */
static char *last_part(char *text)
{
    char *bar = text != NULL ? strrchr(text, '|') : NULL;

    if (bar == NULL)
        return NULL;
    *bar = '\0';
    return bar + 1;
}

static bool place_on_track(struct tp_slices *slices, char phase, int32_t pid, char **rest,
                           struct tp_slice_event *slice)
{
    const char *cookie = phase == 'N' ? "" : last_part(*rest);

    if (cookie == NULL || *rest == NULL)
        return false;

    const char *track_name = phase == 'S' || phase == 'F' ? *rest : next_part(rest);
    slice->track =
        tp_named_track(slices->threads, tp_process_track(slices->threads, pid), track_name);

    const uint64_t key[] = {slice->track, tp_slice_cookie(cookie, strlen(cookie))};
    slice->cookie = tp_slice_cookie(key, sizeof key);
    return true;
}

static enum tp_slice_action action_of(char phase)
{
    if (strchr("BSG", phase) != NULL)
        return TP_SLICE_BEGIN;
    return strchr("EFH", phase) != NULL ? TP_SLICE_END : TP_SLICE_INSTANT;
}

/* Returns the marker's name, or NULL if it is malformed. `rest` follows the phase, and may be
 * NULL. */
static const char *parse_marker(struct tp_slices *slices, char phase, char *rest, int32_t tid,
                                struct tp_slice_event *slice)
{
    uint64_t pid = 0;

    if (!tp_parse_u64(next_part(&rest), 10, &pid) && phase != 'E')
        return NULL;

    slice->action = action_of(phase);
    if (strchr("BEI", phase) != NULL)
        slice->track = tp_tid_track(slices->threads, tid, (int32_t)pid);
    else if (!place_on_track(slices, phase, (int32_t)pid, &rest, slice))
        return NULL;

    const char *name = rest != NULL ? rest : "";

    if (slice->action != TP_SLICE_END)
        slice->method = tp_slice_method(slices, tp_slice_name(slices, name), 0);
    return name;
}

/* Returns false if the marker is malformed. Chrome adds a category after the value. */
static bool read_counter(struct tp_kit *kit, struct tp_time time, char *rest)
{
    uint64_t pid = 0;

    if (!tp_parse_u64(next_part(&rest), 10, &pid))
        return false;

    struct tp_counter_key key = {.name = rest,
                                 .owner = tp_process_track(&kit->threads, (int32_t)pid)};

    for (int tries = 0; tries < 2; tries++) {
        const char *value = last_part(rest);

        if (value != NULL && tp_add_counter_text(&kit->counters, time, key, value))
            return true;
    }
    return false;
}

bool tp_read_atrace_marker(struct tp_kit *kit, struct tp_time time, int32_t tid, char *text)
{
    struct tp_slices *slices = &kit->slices;
    char *rest = tp_trim(text);
    const char *phase = next_part(&rest);
    struct tp_slice_event slice = {0};

    if (strlen(phase) != 1 || strchr("BEISFGHNC", phase[0]) == NULL)
        return false;
    kit->marker_count++;
    if (phase[0] == 'C') {
        tp_lose(kit->losses, &bad_marker, !read_counter(kit, time, rest));
        return true;
    }

    const char *name = parse_marker(slices, phase[0], rest, tid, &slice);
    if (name == NULL) {
        tp_lose(kit->losses, &bad_marker, 1);
        return true;
    }
    tp_add_slice(slices, time, TP_ATRACE_WRITER, &slice);
    tp_note_launch_marker(&kit->launches, time, phase[0], name);
    return true;
}
