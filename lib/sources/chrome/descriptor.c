#include <ctype.h>

#include "base/lines.h"
#include "catalog/entries.h"

const struct tp_option_spec tp_slice_arg_option = {
    "slice-arg", "KEY",
    .help = "add this argument to the names of a JSON trace's slices, such as clang's detail"};

/* Goes through the keys of the first JSON value in an excerpt. */
struct key_finder {
    struct tp_cursor text;
    size_t depth;
    struct tp_cursor key; /* from its opening quote on */
};

static void skip_space(struct tp_cursor *text)
{
    while (text->left > 0 && isspace(text->next[0]))
        tp_skip(text, 1);
}

static bool next_key(struct key_finder *finder)
{
    struct tp_cursor *text = &finder->text;

    while (finder->depth > 0 && text->left > 0) {
        finder->key = *text;

        uint8_t byte = tp_u8(text);

        finder->depth += byte == '{' || byte == '[';
        finder->depth -= byte == '}' || byte == ']';
        if (byte != '"')
            continue;
        while (text->left > 0 && (byte = tp_u8(text)) != '"')
            tp_skip(text, byte == '\\');
        skip_space(text);
        if (tp_next_is(text, ":"))
            return true;
    }
    return false;
}

/* Tells whether the input opens with `bracket`, and has one of the quoted keys at `depth`. */
static bool has_key(const struct tp_excerpt *start, char bracket, size_t depth,
                    const char *const *keys)
{
    struct key_finder finder = {.text = start->bytes, .depth = 1};

    tp_skip_byte_order_mark(&finder.text);
    skip_space(&finder.text);
    if (tp_u8(&finder.text) != (uint8_t)bracket)
        return false;
    while (next_key(&finder)) {
        if (finder.depth == 1 && tp_next_is(&finder.key, "\"kind\""))
            return false; /* It is a row of JSON lines. */
        for (size_t i = 0; finder.depth == depth && keys[i] != NULL; i++) {
            if (tp_next_is(&finder.key, keys[i]))
                return true;
        }
    }
    return false;
}

/* The metadata before the events can be longer than the excerpt, so its keys are also accepted. */
static enum tp_confidence recognise_trace(const struct tp_excerpt *start)
{
    const char *const *keys =
        TP_STRINGS("\"traceEvents\"", "\"displayTimeUnit\"", "\"otherData\"", "\"stackFrames\"",
                   "\"systemTraceEvents\"", "\"deviceProperties\"", "\"file_info\"");
    const char *const *devtools_keys = TP_STRINGS("\"dataOrigin\"", "\"enhancedTraceVersion\"");
    bool is_trace = has_key(start, '[', 2, TP_STRINGS("\"ph\"")) || has_key(start, '{', 1, keys) ||
                    has_key(start, '{', 2, devtools_keys);

    return is_trace ? TP_LIKELY : TP_NOT_THIS;
}

static enum tp_confidence recognise_profile(const struct tp_excerpt *start)
{
    bool is_cpu = has_key(start, '{', 1, TP_STRINGS("\"timeDeltas\"")) ||
                  (has_key(start, '{', 1, TP_STRINGS("\"nodes\"")) &&
                   has_key(start, '{', 3, TP_STRINGS("\"callFrame\"")));
    bool is_heap = has_key(start, '{', 1, TP_STRINGS("\"head\"")) &&
                   has_key(start, '{', 2, TP_STRINGS("\"callFrame\""));

    return is_cpu || is_heap ? TP_LIKELY : TP_NOT_THIS;
}

static enum tp_confidence recognise_snapshot(const struct tp_excerpt *start)
{
    return has_key(start, '{', 3, TP_STRINGS("\"node_fields\"")) ? TP_LIKELY : TP_NOT_THIS;
}

const struct tp_format tp_json_trace_format = {
    .name = "a trace in Chrome's JSON format",
    .recognise = recognise_trace,
    .tool = "json-trace-tokenize",
    .options = TP_OPTIONS(&tp_slice_arg_option),
    .resolving = "frame-intern",
};

const struct tp_format tp_v8_profile_format = {
    .name = "a V8 profile",
    .recognise = recognise_profile,
    .tool = "json-trace-tokenize",
};

const struct tp_format tp_v8_snapshot_format = {
    .name = "a V8 heap snapshot",
    .recognise = recognise_snapshot,
    .advice = "it holds objects and not stacks, so record with `node --heap-prof` instead",
};
