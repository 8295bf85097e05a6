#include "sources/chrome/walk.h"

#include <inttypes.h>

#include "base/json_parser.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/map.h"

#define PIECE_SIZE (TP_FUZZING ? 256 : 64 * TP_KIB)

static const struct tp_cause bad_value = {
    .name = "json_bad_value",
    .severity = TP_WARNING,
    .message =
        "{#value} {is|are} not valid JSON, such as NaN, and {was|were} left out; the first is "
        "{detail}.",
};

static const struct tp_cause system_events = {
    .name = "json_system_events",
    .severity = TP_NOTE,
    .message = "systemTraceEvents is not read. Extract it with `jq -r .systemTraceEvents`.",
    .uncounted = true,
};

enum { RECENT_KEYS = 128, SHORT_KEY_SIZE = 4 };

/* The keys of an event are short, and looking them up is much of the work. */
struct recent_key {
    uint64_t fingerprint;
    uint8_t field;
};

struct container {
    uint8_t field;
    bool is_object;
};

struct walker {
    struct tp_chrome_events *events;
    struct tp_v8_samples *samples;
    struct tp_source *source;
    struct tp_losses *losses;
    yajl_handle parser;
    TP_VEC(struct container) open;
    enum tp_chrome_field next; /* what the next value is */
    bool follows_key;
    bool has_moved;     /* this piece has finished a token */
    bool is_restarting; /* the parser is reading text from restart_with(), not the input */
    struct recent_key recent[TP_CHROME_FIELD_COUNT][RECENT_KEYS];
};

static inline enum tp_chrome_field take_value(struct walker *walker)
{
    walker->follows_key = false;
    walker->has_moved = true;
    return walker->is_restarting ? TP_CHROME_IGNORED : walker->next;
}

static int on_null(void *walker)
{
    take_value(walker);
    return true;
}

static int on_bool(void *walker, int value TP_UNUSED)
{
    return on_null(walker);
}

static int on_number(void *context, const char *text, size_t size)
{
    struct walker *walker = context;
    enum tp_chrome_field field = take_value(walker);

    if (field >= TP_CHROME_CPU_PROFILE)
        tp_v8_sample_value(walker->samples, field, text, size);
    else if (field >= TP_CHROME_NODES)
        tp_v8_node_value(&walker->samples->tree, field, text, size);
    else if (field >= TP_CHROME_EVENTS)
        tp_chrome_event_value(walker->events, field, text, size);
    else if (field == TP_CHROME_SYSTEM_EVENTS)
        tp_lose(walker->losses, &system_events, size > 0);
    return true;
}

static int on_string(void *walker, const uint8_t *text, size_t size)
{
    return on_number(walker, (const char *)text, size);
}

/* Finds what the key's value is, and tells whether the key is listed. */
static TP_NEVER_INLINE bool look_up(struct walker *walker, uint8_t container, const uint8_t *key,
                                    size_t size)
{
    const struct tp_chrome_contents *contents = &tp_chrome_contents[container];

    for (const struct tp_chrome_member *member = contents->members;
         member != NULL && member->key != NULL; member++) {
        if (member->key_size == size && memcmp(member->key, key, size) == 0) {
            walker->next = member->field;
            return true;
        }
    }
    walker->next = contents->other_member;
    if (walker->next != TP_CHROME_IGNORED)
        tp_chrome_arg_key(walker->events, (const char *)key, size);
    return false;
}

/* Returns a number that no other key of 1 to SHORT_KEY_SIZE bytes has. */
static uint64_t fingerprint_of(const uint8_t *key, size_t size)
{
    return (uint64_t)size << 32 | (uint32_t)key[0] << 24 | (uint32_t)key[(size - 1) / 2] << 16 |
           (uint32_t)key[size / 2] << 8 | key[size - 1];
}

static int on_key(void *context, const uint8_t *key, size_t size)
{
    struct walker *walker = context;

    if (walker->is_restarting)
        return true;

    uint8_t container = TP_LAST(&walker->open).field;

    walker->follows_key = walker->has_moved = true;
    if (size == 0 || size > SHORT_KEY_SIZE) {
        look_up(walker, container, key, size);
        return true;
    }

    uint64_t fingerprint = fingerprint_of(key, size);
    struct recent_key *recent = &walker->recent[container][tp_hash_u64(fingerprint) % RECENT_KEYS];

    if (recent->fingerprint == fingerprint)
        walker->next = recent->field;
    else if (look_up(walker, container, key, size))
        *recent = (struct recent_key){fingerprint, walker->next};
    return true;
}

static int begin(struct walker *walker, bool is_object)
{
    enum tp_chrome_field field = take_value(walker);

    if (walker->is_restarting)
        return true;
    TP_PUSH(&walker->open, (struct container){field, is_object});
    walker->next = tp_chrome_contents[field].item;
    if (is_object && field == TP_CHROME_EVENT)
        tp_chrome_begin_event(walker->events);
    else if (is_object)
        tp_v8_begin_object(&walker->samples->tree, field);
    return walker->open.count <= TP_MAX_JSON_TRACE_NESTING;
}

static int on_object(void *walker)
{
    return begin(walker, true);
}

static int on_array(void *walker)
{
    return begin(walker, false);
}

static int on_end(void *context)
{
    struct walker *walker = context;
    struct container closed = walker->open.items[--walker->open.count];

    walker->has_moved = true;
    if (walker->open.count > 0)
        walker->next = tp_chrome_contents[TP_LAST(&walker->open).field].item;
    if (closed.is_object && closed.field == TP_CHROME_EVENT) {
        tp_chrome_end_event(walker->events);
        tp_v8_close_chunk(walker->samples, 0);
    } else if (closed.is_object &&
               (closed.field == TP_CHROME_NODE || closed.field == TP_CHROME_CHILD)) {
        tp_v8_end_node(&walker->samples->tree);
    }
    return true;
}

static void start_parser(struct walker *walker)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_bool,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };

    walker->parser = tp_json_parser(&callbacks, walker);
    yajl_config(walker->parser, yajl_dont_validate_strings, true);
}

static void feed(struct walker *walker, const char *text)
{
    yajl_parse(walker->parser, (const uint8_t *)text, strlen(text));
}

/* yajl cannot continue after an error. So this starts a new parser, opens the same objects and
 * arrays in it, and feeds it `text`. */
static void restart_with(struct walker *walker, const char *text)
{
    yajl_free(walker->parser);
    start_parser(walker);
    walker->is_restarting = true;
    for (size_t i = 0; i < walker->open.count; i++)
        feed(walker, walker->open.items[i].is_object ? "{\"\":" : "[");
    walker->is_restarting = false;
    feed(walker, text);
}

static bool is_between_events(const struct walker *walker)
{
    return walker->open.count > 0 && !TP_LAST(&walker->open).is_object &&
           walker->next == TP_CHROME_EVENT;
}

static void skip_bad_value(struct walker *walker, uint8_t last_byte)
{
    struct tp_source *source = walker->source;

    tp_lose_because(walker->losses, &bad_value, 1, "near byte %" PRIu64, tp_source_offset(source));
    restart_with(walker, "null");
    while (last_byte != ',' && last_byte != '}' && !tp_source_at_end(source))
        last_byte = tp_source_take(source, 1).next[0];
    feed(walker, last_byte == ',' ? "," : last_byte == '}' ? "}" : "");
}

/* Deals with an error after `last_byte`. Returns whether the parser can go on. */
static bool recover(struct walker *walker, uint8_t last_byte)
{
    struct tp_error fault = {0};

    if (is_between_events(walker) && last_byte == ']') {
        restart_with(walker, "]");
        return true;
    }
    if (walker->follows_key && walker->open.count <= TP_MAX_JSON_NESTING) {
        skip_bad_value(walker, last_byte);
        return true;
    }
    tp_json_parser_fault(walker->parser, &fault);
    tp_lose_because(walker->losses, &tp_cut_input, 1, "near byte %" PRIu64 ": %s",
                    tp_source_offset(walker->source), fault.cause);
    return false;
}

static bool walk(struct walker *walker, struct tp_error *err)
{
    struct tp_source *source = walker->source;
    size_t pending = 0; /* bytes of the pieces that have finished no token */

    while (!tp_source_at_end(source)) {
        /* yajl rescans an unfinished token with each piece, so the pieces double until it ends. */
        size_t wanted = TP_MAX(pending, PIECE_SIZE);
        struct tp_cursor piece = tp_source_peek(source, wanted);
        size_t size = TP_MIN(piece.left, wanted);

        walker->has_moved = false;

        yajl_status status = yajl_parse(walker->parser, piece.next, size);

        if (status == yajl_status_client_canceled)
            return tp_fail(err, "the JSON is nested past the limit of %d deep",
                           TP_MAX_JSON_TRACE_NESTING);
        if (status == yajl_status_error)
            size = TP_MIN(size, yajl_get_bytes_consumed(walker->parser));
        tp_source_take(source, size);
        if (status == yajl_status_error && !recover(walker, size > 0 ? piece.next[size - 1] : 0))
            return true;
        pending = walker->has_moved ? 0 : pending + size;
        if (pending >= TP_MAX_JSON_TOKEN_BYTES)
            return tp_fail(err, "a JSON value is longer than the limit of %zu MiB",
                           TP_MAX_JSON_TOKEN_BYTES / TP_MIB);
    }
    if (walker->open.count > 1 || (walker->open.count == 1 && !is_between_events(walker)))
        tp_lose_because(walker->losses, &tp_cut_input, 1, "the JSON stops at byte %" PRIu64,
                        tp_source_offset(source));
    return true;
}

bool tp_chrome_walk(struct tp_source *source, struct tp_chrome_events *events, struct tp_error *err)
{
    struct walker walker = {.events = events,
                            .samples = &events->samples,
                            .source = source,
                            .losses = events->kit->losses,
                            .next = TP_CHROME_ROOT};
    struct tp_cursor start = tp_source_peek(source, PIECE_SIZE);
    size_t size = start.left;

    tp_skip_byte_order_mark(&start);
    tp_source_take(source, size - start.left);
    start_parser(&walker);

    bool ok = walk(&walker, err);

    yajl_free(walker.parser);
    free(walker.open.items);
    return ok;
}
