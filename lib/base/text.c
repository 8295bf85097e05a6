#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

int tp_place_in_list(const char *list, const char *word)
{
    for (int place = 1; *list != '\0'; place++) {
        size_t size = strcspn(list, "| ");

        if (size == strlen(word) && strncasecmp(list, word, size) == 0)
            return place;
        list += size + (list[size] != '\0');
    }
    return 0;
}

const char *tp_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

char *tp_trim(char *text)
{
    size_t size = strlen(text);

    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    text[size] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

bool tp_parse_u64(const char *text, int base, uint64_t *value)
{
    char *end;

    if (!isxdigit((unsigned char)text[0])) /* strtoull() would take a sign or spaces */
        return false;
    errno = 0;
    *value = strtoull(text, &end, base);
    return errno == 0 && end != text && *end == '\0';
}

/* Returns the size of the well-formed UTF-8 character that starts `bytes`, or 0. */
static size_t decode_character(const uint8_t *bytes, size_t left, uint32_t *code)
{
    static const uint32_t smallest_of_size[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t size = 0;

    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    while ((bytes[0] << size & 0x80) != 0) /* the leading ones count the bytes */
        size++;
    if (size < 2 || size > 4 || size > left)
        return 0;

    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }

    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest_of_size[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

/* Nearly every name is printable ASCII, and the compiler vectorises this check. */
static bool is_printable_ascii(const uint8_t *bytes, size_t size)
{
    uint8_t others = 0;

    for (size_t i = 0; i < size; i++)
        others |= bytes[i] < ' ' || bytes[i] > '~';
    return others == 0;
}

bool tp_is_utf8(const void *text, size_t size)
{
    if (is_printable_ascii(text, size))
        return true;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = decode_character((const uint8_t *)text + at, size - at, &code);

        if (length == 0)
            return false;
        at += length;
    }
    return true;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

static void append_cleaned(struct tp_buffer *buffer, const uint8_t *bytes, size_t size,
                           bool blank_controls)
{
    size_t copied = 0;

    for (size_t at = is_printable_ascii(bytes, size) ? size : 0; at < size;) {
        uint32_t code;
        size_t length = decode_character(bytes + at, size - at, &code);

        if (length > 0 && !(blank_controls && is_control(code))) {
            at += length;
            continue;
        }
        tp_append(buffer, bytes + copied, at - copied);
        tp_append_string(buffer, length > 0 ? " " : REPLACEMENT_CHARACTER);
        at += TP_MAX(length, 1);
        copied = at;
    }
    if (copied < size)
        tp_append(buffer, bytes + copied, size - copied);
}

void tp_append_utf8(struct tp_buffer *buffer, const void *text, size_t size)
{
    append_cleaned(buffer, text, size, false);
}

void tp_append_printable(struct tp_buffer *buffer, const char *text)
{
    append_cleaned(buffer, (const uint8_t *)text, strlen(text), true);
}

size_t tp_utf8_length(const char *text)
{
    size_t length = 0;

    for (; *text != '\0'; text++)
        length += !tp_continues_utf8(*text);
    return length;
}

void tp_append_hex(struct tp_buffer *buffer, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *input = bytes;

    for (size_t i = 0; i < size; i++) {
        tp_append_byte(buffer, (uint8_t)digits[input[i] >> 4]);
        tp_append_byte(buffer, (uint8_t)digits[input[i] & 0xf]);
    }
}

void tp_append_number(struct tp_buffer *text, uint64_t number)
{
    uint64_t group = 1;

    while (number / group >= 1000)
        group *= 1000;
    tp_append_format(text, "%" PRIu64, number / group);
    while ((group /= 1000) > 0)
        tp_append_format(text, ",%03" PRIu64, number / group % 1000);
}

void tp_append_base64(struct tp_buffer *buffer, const void *bytes, size_t size)
{
    enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_MASK = 0x3f };
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *input = bytes;

    for (size_t at = 0; at < size; at += GROUP_BYTES) {
        size_t present = TP_MIN(size - at, GROUP_BYTES);
        uint32_t group = 0;

        for (size_t i = 0; i < GROUP_BYTES; i++)
            group = group << CHAR_BIT | (i < present ? input[at + i] : 0);
        for (size_t i = 0; i < GROUP_DIGITS; i++) {
            uint32_t digit = group >> (GROUP_DIGITS - 1 - i) * DIGIT_BITS & DIGIT_MASK;

            tp_append_byte(buffer, i <= present ? digits[digit] : '=');
        }
    }
}
