#include "sources/common/trace_text.h"

#include "base/text.h"

enum { MAX_DIGITS = 18 }; /* any such number fits in 63 bits */
enum { NANOSECONDS_PER_SECOND = 1000000000, FRACTION_DIGITS = 9 };

size_t tp_scan_decimal(const char *text, int64_t *value)
{
    int64_t number = 0;
    size_t size = 0;

    for (; tp_is_digit(text[size]); size++) {
        if (size == MAX_DIGITS)
            return 0;
        number = number * 10 + (text[size] - '0');
    }
    *value = number;
    return size;
}

size_t tp_scan_id(const char *text, int32_t *id)
{
    bool is_negative = text[0] == '-';
    int64_t number;
    size_t size = tp_scan_decimal(text + is_negative, &number);

    if (size == 0 || number > INT32_MAX)
        return 0;
    *id = (int32_t)(is_negative ? -number : number);
    return size + is_negative;
}

size_t tp_scan_seconds(const char *text, int64_t *nanoseconds)
{
    int64_t seconds;
    size_t size = tp_scan_decimal(text, &seconds);

    if (size == 0 || seconds >= INT64_MAX / NANOSECONDS_PER_SECOND || text[size] != '.')
        return 0;

    int64_t time = seconds;
    int digits = 0;

    for (size++; digits < FRACTION_DIGITS && tp_is_digit(text[size]); size++, digits++)
        time = time * 10 + (text[size] - '0');
    for (; digits < FRACTION_DIGITS; digits++)
        time *= 10;
    while (tp_is_digit(text[size]))
        size++;
    *nanoseconds = time;
    return size;
}

static char *find_last(const char *text, const char *key)
{
    char *last = NULL;

    for (char *found = strstr(text, key); found != NULL; found = strstr(found + 1, key))
        last = found;
    return last;
}

/* Ends `text` at its last `key`, and returns what followed the key, or NULL. */
static char *cut_at_last(char *text, const char *key)
{
    char *found = find_last(text, key);

    if (found == NULL)
        return NULL;
    *found = '\0';
    return found + strlen(key);
}

bool tp_field_number(const char *payload, const char *key, int64_t *value)
{
    const char *found = find_last(payload, key);

    return found != NULL && tp_scan_decimal(found + strlen(key), value) != 0;
}

bool tp_cut_field_id(char *payload, const char *key, int32_t *id)
{
    const char *value = cut_at_last(payload, key);

    return value != NULL && tp_scan_id(value, id) != 0;
}

/* Reads the plugin's `NAME:TID [PRIORITY] REST`, and leaves NAME. Returns REST, or NULL. */
static char *cut_plugin_task(char *text, int32_t *tid, int32_t *priority)
{
    /* The last bracket may be that of an address's binary, which perf can print after a payload. */
    for (char *inside; (inside = cut_at_last(text, " [")) != NULL;) {
        size_t size = tp_scan_id(inside, priority);

        if (size != 0 && inside[size] == ']')
            return tp_cut_field_id(text, ":", tid) ? inside + size + 1 : NULL;
    }
    return NULL;
}

/* The kernel prints `D|K` for what Perfetto calls `DK`. */
static const char *without_bars(char *state)
{
    char *end = state;

    for (const char *letter = state; *letter != '\0'; letter++) {
        if (*letter != '|' && *letter != ' ')
            *end++ = *letter;
    }
    *end = '\0';
    return state;
}

bool tp_parse_switch(char *payload, struct tp_switch *event)
{
    char *next = cut_at_last(payload, " ==> next_comm=");
    char *state;

    if (next != NULL) {
        state = cut_at_last(payload, " prev_state=");
        if (!tp_starts_with(payload, "prev_comm=") ||
            !tp_cut_field_id(payload, " prev_pid=", &event->prev_tid) ||
            !tp_cut_field_id(next, " next_prio=", &event->next_priority) ||
            !tp_cut_field_id(next, " next_pid=", &event->next_tid))
            return false;
        payload += strlen("prev_comm=");
    } else {
        int32_t priority;

        next = cut_at_last(payload, " ==> ");
        if (next == NULL || cut_plugin_task(next, &event->next_tid, &event->next_priority) == NULL)
            return false;
        state = cut_plugin_task(payload, &event->prev_tid, &priority);
    }
    if (state == NULL)
        return false;
    event->prev_comm = payload;
    event->prev_state = without_bars(state);
    event->next_comm = next;
    return event->prev_tid >= 0 && event->next_tid >= 0;
}

bool tp_parse_wake(char *payload, struct tp_wake *event)
{
    int32_t priority;

    if (tp_starts_with(payload, "comm=")) {
        event->comm = payload + strlen("comm=");
        return tp_cut_field_id(payload, " pid=", &event->tid);
    }
    event->comm = payload;
    return cut_plugin_task(payload, &event->tid, &priority) != NULL;
}
