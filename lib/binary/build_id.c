#include "binary/build_id.h"

#include <elf.h>

#include "base/text.h"

enum { PERF_BUILD_ID_DIGITS = 40, MAX_DIGITS = 128, NOTE_ALIGNMENT = 4 };

static struct tp_cursor take_note_field(struct tp_cursor *notes, uint32_t size)
{
    struct tp_cursor field = tp_take_cursor(notes, size);

    tp_skip(notes, TP_MIN(notes->left, -size % NOTE_ALIGNMENT));
    return field;
}

/* gelf_getnote() needs an ELF file, and the notes of a running kernel come without one. */
char *tp_build_id_in_notes(struct tp_cursor notes)
{
    struct tp_buffer hex = {0};

    while (notes.left > 0 && !notes.overrun && hex.size == 0) {
        uint32_t owner_size = tp_u32(&notes);
        uint32_t content_size = tp_u32(&notes);
        uint32_t type = tp_u32(&notes);
        struct tp_cursor owner = take_note_field(&notes, owner_size);
        struct tp_cursor content = take_note_field(&notes, content_size);

        if (!notes.overrun && type == NT_GNU_BUILD_ID && tp_next_is(&owner, ELF_NOTE_GNU))
            tp_append_hex(&hex, content.next, content.left);
    }
    return tp_buffer_string(&hex);
}

bool tp_is_build_id(const char *recorded)
{
    return recorded[strspn(recorded, "0")] != '\0';
}

bool tp_build_id_matches(const char *recorded, const char *actual)
{
    if (strlen(recorded) != PERF_BUILD_ID_DIGITS)
        return tp_equal(recorded, actual);
    if (tp_starts_with(actual, recorded))
        return true;
    return tp_starts_with(recorded, actual) && !tp_is_build_id(recorded + strlen(actual));
}

bool tp_is_hex_id(const char *build_id)
{
    size_t digits = strspn(build_id, "0123456789abcdef");

    return digits > TP_BUILD_ID_FOLDER_DIGITS && digits <= MAX_DIGITS && build_id[digits] == '\0';
}

size_t tp_unpadded_length(const char *build_id)
{
    static const size_t short_lengths[] = {16, 32}; /* linkers' xxHash and MD5 */
    size_t length = strlen(build_id);

    for (size_t i = 0; i < TP_COUNT_OF(short_lengths) && length == PERF_BUILD_ID_DIGITS; i++) {
        if (!tp_is_build_id(build_id + short_lengths[i]))
            length = short_lengths[i];
    }
    return length;
}
