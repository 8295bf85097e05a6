#include "binary/apk.h"

enum {
    END_RECORD_SIZE = 22,
    END_DIRECTORY_SIZE = 12,
    LOCATOR_SIZE = 20,
    LOCATOR_END_OFFSET = 8,
    WIDE_END_DIRECTORY_SIZE = 40,
    WIDE_EXTRA_ID = 1,
    ENTRY_METHOD = 10,
    ENTRY_STORED_SIZE = 20,
    ENTRY_PLAIN_SIZE = 24,
    ENTRY_NAME_SIZE = 28,
    ENTRY_EXTRA_SIZE = 30,
    ENTRY_COMMENT_SIZE = 32,
    ENTRY_HEADER_OFFSET = 42,
    ENTRY_SIZE = 46,
    HEADER_NAME_SIZE = 26,
    METHOD_STORED = 0,
};

static uint64_t field(struct tp_cursor record, size_t offset, size_t size)
{
    record = tp_cursor_from(record, offset);
    return tp_uint(&record, size);
}

static struct tp_cursor directory_of(struct tp_cursor archive, size_t end_offset)
{
    struct tp_cursor locator = tp_cursor_from(archive, end_offset - LOCATOR_SIZE);
    struct tp_cursor wide_end = tp_cursor_from(archive, field(locator, LOCATOR_END_OFFSET, 8));
    bool is_wide = tp_next_is(&locator, "PK\6\7") && tp_next_is(&wide_end, "PK\6\6");
    struct tp_cursor extent = is_wide ? tp_cursor_from(wide_end, WIDE_END_DIRECTORY_SIZE)
                                      : tp_cursor_from(archive, end_offset + END_DIRECTORY_SIZE);
    size_t width = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    uint64_t size = tp_uint(&extent, width);
    struct tp_cursor directory = tp_cursor_from(archive, tp_uint(&extent, width));

    return tp_take_cursor(&directory, size);
}

static struct tp_cursor find_directory(struct tp_cursor archive)
{
    size_t farthest = TP_MIN(archive.left, END_RECORD_SIZE + UINT16_MAX);

    for (size_t distance = END_RECORD_SIZE; distance <= farthest; distance++) {
        struct tp_cursor end = tp_cursor_from(archive, archive.left - distance);

        if (!tp_next_is(&end, "PK\5\6"))
            continue;

        struct tp_cursor directory = directory_of(archive, archive.left - distance);

        if (tp_next_is(&directory, "PK\1\2"))
            return directory;
    }
    return (struct tp_cursor){0};
}

static struct tp_cursor wide_values(struct tp_cursor extra)
{
    while (extra.left > 0 && !extra.overrun) {
        uint16_t id = tp_u16(&extra);
        struct tp_cursor values = tp_take_cursor(&extra, tp_u16(&extra));

        if (id == WIDE_EXTRA_ID)
            return values;
    }
    return (struct tp_cursor){0};
}

static uint64_t widened_field(struct tp_cursor entry, size_t offset, struct tp_cursor *wide)
{
    uint64_t narrow = field(entry, offset, 4);

    return narrow == UINT32_MAX ? tp_u64(wide) : narrow;
}

static struct tp_cursor content_of(struct tp_cursor archive, struct tp_cursor entry,
                                   struct tp_cursor extra)
{
    struct tp_cursor wide = wide_values(extra);
    uint64_t plain_size = widened_field(entry, ENTRY_PLAIN_SIZE, &wide);
    uint64_t stored_size = widened_field(entry, ENTRY_STORED_SIZE, &wide);
    struct tp_cursor member =
        tp_cursor_from(archive, widened_field(entry, ENTRY_HEADER_OFFSET, &wide));

    if (!tp_next_is(&member, "PK\3\4") || field(entry, ENTRY_METHOD, 2) != METHOD_STORED)
        return (struct tp_cursor){0};
    if (stored_size != plain_size) /* encrypted */
        return (struct tp_cursor){0};
    tp_skip(&member, HEADER_NAME_SIZE);

    size_t name_size = tp_u16(&member);
    size_t extra_size = tp_u16(&member);

    if (!tp_skip(&member, name_size + extra_size))
        return (struct tp_cursor){0};
    return tp_take_cursor(&member, stored_size);
}

static bool is_named(struct tp_cursor path, const char *name)
{
    size_t size = strlen(name);

    if (size > path.left || (size < path.left && path.next[path.left - size - 1] != '/'))
        return false;
    return memcmp(path.next + path.left - size, name, size) == 0;
}

struct tp_cursor tp_apk_member(struct tp_cursor archive, const char *name, uint64_t offset)
{
    struct tp_cursor directory = find_directory(archive);
    struct tp_cursor first_named = {0};

    while (!directory.overrun && tp_next_is(&directory, "PK\1\2")) {
        struct tp_cursor entry = tp_take_cursor(&directory, ENTRY_SIZE);
        struct tp_cursor path = tp_take_cursor(&directory, field(entry, ENTRY_NAME_SIZE, 2));
        struct tp_cursor extra = tp_take_cursor(&directory, field(entry, ENTRY_EXTRA_SIZE, 2));

        tp_skip(&directory, field(entry, ENTRY_COMMENT_SIZE, 2));
        if (directory.overrun || (name != NULL && !is_named(path, name)))
            continue;

        struct tp_cursor content = content_of(archive, entry, extra);

        if (content.left > 0 && offset - (size_t)(content.next - archive.next) < content.left)
            return content;
        if (name != NULL && first_named.left == 0)
            first_named = content;
    }
    return first_named;
}
