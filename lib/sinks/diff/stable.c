#include "sinks/diff/stable.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define BASE64 DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"

enum { D8_HASH_LENGTH = 27, RUST_HASH_LENGTH = 16 };

/* What follows a marker: `kept` bytes that stay, and then `varying` bytes that do not. */
struct extent {
    size_t kept;
    size_t varying;
};

static struct extent number(const char *text)
{
    return (struct extent){.varying = strspn(text, DIGITS)};
}

/* `onCreate$0`, from javac */
static struct extent method_and_number(const char *text)
{
    size_t method = strcspn(text, "$.( ");

    if (text[method] != '$')
        return (struct extent){0};
    return (struct extent){.kept = method + 1, .varying = strspn(text + method + 1, DIGITS)};
}

/* `Outer$HASH` or `HASH`, from D8 */
static struct extent class_and_hash(const char *text)
{
    size_t end = strspn(text, BASE64 "$");

    if (end < D8_HASH_LENGTH)
        return (struct extent){0};

    size_t start = end - D8_HASH_LENGTH;

    if ((start > 0 && text[start - 1] != '$') || strspn(text + start, BASE64) != D8_HASH_LENGTH)
        return (struct extent){0};
    return (struct extent){.kept = start, .varying = D8_HASH_LENGTH};
}

/* `$1$HASH$0`, from R8 */
static struct extent numbers_and_hash(const char *text)
{
    return (struct extent){.varying = strspn(text, HEX "$")};
}

/* `$12/0x000800c0a000`, `$12.0x000800c0a000`, `$12/1234567` or `/0x000800c0a000`, from a JVM */
static struct extent number_and_address(const char *text)
{
    size_t end = text[0] == '$' ? 1 + strspn(text + 1, DIGITS) : 0;

    if (end == 1 || (end > 0 && strchr("./;:", text[end]) == NULL))
        return (struct extent){0};
    if (tp_starts_with(text + end, "/0x") || tp_starts_with(text + end, ".0x"))
        end += strlen("/0x") + strspn(text + end + strlen("/0x"), HEX);
    else if (text[end] == '/')
        end += 1 + strspn(text + end + 1, DIGITS);
    return (struct extent){.varying = end};
}

/* V8 names a function by its place, which any edit above it moves. */
static struct extent line_and_column(const char *text)
{
    return (struct extent){.varying = strspn(text, DIGITS ":")};
}

static struct extent rust_hash(const char *text)
{
    bool is_hash = strspn(text, HEX) == RUST_HASH_LENGTH && text[RUST_HASH_LENGTH] == '\0';

    return (struct extent){.varying = is_hash ? RUST_HASH_LENGTH : 0};
}

/* Code with no symbol is named by its address, which means other code in another build, and in
 * memory that no file backs even in another run. */
static struct extent address(const char *text)
{
    size_t digits = strspn(text, HEX);

    return (struct extent){.varying = text[digits] == '\0' ? digits : 0};
}

/* At each place in a name, the first rule that finds something varying applies. */
static const struct rule {
    const char *marker;
    struct extent (*measure)(const char *after_marker);
} rules[] = {
    {"$$Lambda$", class_and_hash},
    {"$$LambdaGroup$", class_and_hash},
    {"-$Lambda$", class_and_hash},
    {"$$Lambda", number_and_address},
    {"$r8$lambda$", class_and_hash},
    {"$$ExternalSyntheticLambda", number},
    {"$$InternalSyntheticLambda", numbers_and_hash},
    {"$lambda$", number}, /* Kotlin */
    {"$lambda-", number},
    {"lambda$", method_and_number},
    {"$Proxy", number},
    {".js:", line_and_column},
    {".mjs:", line_and_column},
    {".cjs:", line_and_column},
    {"::h", rust_hash},
    {"+0x", address},
};

/* Returns the extent from `text` itself, with the marker among the kept bytes. */
static struct extent varying_part_at(const char *text)
{
    for (size_t i = 0; i < TP_COUNT_OF(rules); i++) {
        if (*text != *rules[i].marker || !tp_starts_with(text, rules[i].marker))
            continue;

        size_t marker_length = strlen(rules[i].marker);
        struct extent extent = rules[i].measure(text + marker_length);

        extent.kept += marker_length;
        if (extent.varying > 0)
            return extent;
    }
    return (struct extent){.kept = 1};
}

void tp_append_stable_function(struct tp_buffer *text, const char *name)
{
    if (tp_starts_with(name, "0x") && address(name + strlen("0x")).varying > 0)
        name = "0x*";
    while (*name != '\0') {
        struct extent extent = varying_part_at(name);

        tp_append(text, name, extent.kept);
        if (extent.varying > 0)
            tp_append_byte(text, '*');
        name += extent.kept + extent.varying;
    }
}

void tp_append_stable_thread(struct tp_buffer *text, const char *name)
{
    /* Binder counts its threads in hex: `Binder:4321_1A`. */
    bool is_binder = strstr(name, "inder:") != NULL || tp_starts_with(name, "Binder_");

    for (const char *next = name; *next != '\0';) {
        bool is_hex = is_binder && next > name && next[-1] == '_';
        size_t length = strspn(next, is_hex ? DIGITS "ABCDEF" : DIGITS);

        tp_append_byte(text, length > 0 ? '*' : (uint8_t)*next);
        next += TP_MAX(length, 1);
    }
}
