#include "sources/perf/tracepoints.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"

#define MAGIC "\x17\x08\x44tracing"

static const char *const tracepoint_names[TP_PERF_TRACEPOINT_COUNT] = {
    [TP_PERF_SCHED_SWITCH] = "sched_switch",
    [TP_PERF_SCHED_WAKING] = "sched_waking",
    [TP_PERF_SCHED_WAKEUP] = "sched_wakeup",
    [TP_PERF_SCHED_WAKEUP_NEW] = "sched_wakeup_new",
};

static const char *const field_names[TP_PERF_FIELD_COUNT] = {
    [TP_PERF_FIELD_FLAGS] = "common_flags",
    [TP_PERF_FIELD_PREV_COMM] = "prev_comm",
    [TP_PERF_FIELD_PREV_PID] = "prev_pid",
    [TP_PERF_FIELD_PREV_STATE] = "prev_state",
    [TP_PERF_FIELD_NEXT_COMM] = "next_comm",
    [TP_PERF_FIELD_NEXT_PID] = "next_pid",
    [TP_PERF_FIELD_NEXT_PRIO] = "next_prio",
    [TP_PERF_FIELD_COMM] = "comm",
    [TP_PERF_FIELD_PID] = "pid",
};

/* Returns `count` if the name is not among them. */
static size_t index_of(const char *name, const char *const *names, size_t count)
{
    size_t index = 0;

    while (index < count && !tp_equal(name, names[index]))
        index++;
    return index;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);

    return found != NULL ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* A line is like "field:char prev_comm[16]; offset:8; size:16; signed:0;". */
static void read_field(struct tp_perf_tracepoint *tracepoint, char *line)
{
    uint64_t offset = number_after(line, "offset:");
    uint64_t size = number_after(line, "size:");

    /* A __data_loc field holds only the place of its text, and is left unread. */
    if (strstr(line, "__data_loc") != NULL || offset > UINT16_MAX || size > UINT16_MAX)
        return;
    line[strcspn(line, "[;")] = '\0';

    const char *space = strrchr(line, ' ');
    size_t name = index_of(space != NULL ? space + 1 : "", field_names, TP_PERF_FIELD_COUNT);

    if (name == TP_PERF_FIELD_COUNT)
        return;
    tracepoint->fields[name] = (struct tp_perf_field){(uint16_t)offset, (uint16_t)size};
    tracepoint->minimum_size = TP_MAX(tracepoint->minimum_size, offset + size);
}

/* The bits of prev_state have changed several times, and vendors backport such changes. The print
 * format is always right about them: it lists pairs such as { 0x02, "D" }. */
static void read_state_letters(struct tp_perf_tracepoints *tracepoints, const char *format)
{
    for (const char *brace = format; (brace = strchr(brace, '{')) != NULL; brace++) {
        char *rest;
        uint64_t value = strtoull(brace + 1, &rest, 0);

        rest += strspn(rest, " ,");
        if (rest[0] != '"' || !isalpha((unsigned char)rest[1]))
            continue;
        for (unsigned bit = 0; bit < TP_PERF_STATE_BITS; bit++) {
            if (value == UINT64_C(1) << bit)
                tracepoints->state_letters[bit] = rest[1];
        }
    }
}

static bool has_needed_fields(const struct tp_perf_tracepoint *tracepoint, size_t kind)
{
    const struct tp_perf_field *fields = tracepoint->fields;

    if (kind != TP_PERF_SCHED_SWITCH)
        return fields[TP_PERF_FIELD_PID].size > 0;
    return fields[TP_PERF_FIELD_PREV_PID].size > 0 && fields[TP_PERF_FIELD_PREV_STATE].size > 0 &&
           fields[TP_PERF_FIELD_NEXT_PID].size > 0;
}

static void read_format(struct tp_perf_tracepoints *tracepoints, struct tp_cursor file)
{
    struct tp_perf_tracepoint tracepoint = {0};
    size_t kind = TP_PERF_TRACEPOINT_COUNT;
    char *text = tp_format("%.*s", (int)TP_MIN(file.left, UINT16_MAX), (const char *)file.next);
    char *rest = text;

    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        line = tp_trim(line);
        if (tp_starts_with(line, "name:"))
            kind = index_of(tp_trim(line + strlen("name:")), tracepoint_names,
                            TP_PERF_TRACEPOINT_COUNT);
        else if (tp_starts_with(line, "ID:"))
            tracepoint.id = number_after(line, "ID:");
        else if (tp_starts_with(line, "field:"))
            read_field(&tracepoint, line);
        else if (tp_starts_with(line, "print fmt:") && kind == TP_PERF_SCHED_SWITCH)
            read_state_letters(tracepoints, line);
    }
    if (kind < TP_PERF_TRACEPOINT_COUNT) {
        tracepoint.is_described = has_needed_fields(&tracepoint, kind);
        tracepoints->of_kind[kind] = tracepoint;
    }
    free(text);
}

static void read_system(struct tp_perf_tracepoints *tracepoints, const char *name,
                        struct tp_cursor *data)
{
    for (uint32_t left = tp_u32(data); left > 0 && !data->overrun; left--) {
        struct tp_cursor file = tp_take_cursor(data, tp_u64(data));

        if (file.left > 0 && tp_equal(name, "sched"))
            read_format(tracepoints, file);
    }
}

static void skip_named_file(struct tp_cursor *data)
{
    tp_take_string(data);
    tp_skip(data, tp_u64(data));
}

bool tp_perf_read_tracing_data(struct tp_perf_tracepoints *tracepoints, struct tp_cursor data)
{
    if (!tp_next_is(&data, MAGIC))
        return data.left == 0;
    tp_take_string(&data); /* the magic and the version */
    tp_skip(&data, 2 * sizeof(uint8_t) + sizeof(uint32_t));
    skip_named_file(&data);
    skip_named_file(&data);
    read_system(tracepoints, "ftrace", &data);
    for (uint32_t left = tp_u32(&data); left > 0 && !data.overrun; left--)
        read_system(tracepoints, tp_take_string(&data), &data);
    return !data.overrun;
}

struct tp_perf_state_name tp_perf_name_state(const struct tp_perf_tracepoints *tracepoints,
                                             uint64_t state)
{
    struct tp_perf_state_name name = {0};
    size_t length = 0;

    /* Nearly every state has at most one bit set. A loop over the bits would mispredict often, so
     * that case is looked up directly. */
    if (state < UINT64_C(1) << TP_PERF_STATE_BITS && (state & (state - 1)) == 0) {
        name.text[0] = state == 0 ? 'R' : tracepoints->state_letters[__builtin_ctzll(state)];
        if (name.text[0] != '\0')
            return name;
    }
    for (unsigned bit = 0; bit < TP_PERF_STATE_BITS && state >> bit != 0; bit++) {
        if (state >> bit & 1 && tracepoints->state_letters[bit] != '\0')
            name.text[length++] = tracepoints->state_letters[bit];
    }

    /* The one bit without a letter marks a thread that was preempted. */
    if (length == 0 && tracepoints->state_letters[0] != '\0')
        return (struct tp_perf_state_name){"R+"};
    /* Before Linux 4.14, an idle kernel thread was uninterruptible and added no load. */
    if (length == 2 && tp_equal(name.text, "DN"))
        return (struct tp_perf_state_name){"I"};
    return name;
}
