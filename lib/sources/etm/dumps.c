#include "sources/etm/dumps.h"

#include <inttypes.h>
#include <unistd.h>

enum { READ_SIZE = 64 * TP_KIB };

static const struct tp_cause missing_dump = {
    .name = "etm_missing_dump",
    .severity = TP_WARNING,
    .message = "{#memory dump} that the snapshot lists cannot be opened, such as {detail}. Trace"
               " through that memory is lost.",
};

static bool write_dump(struct tp_etm_dumps *dumps, struct tp_etm_image image, uint64_t offset,
                       uint64_t length, struct tp_error *err)
{
    int fd = tp_etm_open_in(dumps->folder, image.name);
    uint8_t bytes[READ_SIZE];
    ssize_t size = 1;

    if (fd < 0) {
        tp_lose_because(&dumps->input->losses, &missing_dump, 1, "%s", image.name);
        return true;
    }
    while (image.offset < length && size > 0) {
        size = pread(fd, bytes, TP_MIN(sizeof bytes, length - image.offset),
                     (off_t)(offset + image.offset));
        if (size > 0) {
            image.bytes = (struct tp_bytes){bytes, (size_t)size};
            tp_put_etm_image(dumps->input->out, &image);
            tp_writer_flush(dumps->input->out);
            image.offset += (uint64_t)size;
        }
    }

    bool ok = size >= 0 || tp_fail_errno(err, dumps->folder->last_path, "cannot read");

    close(fd);
    return ok;
}

/* `section` holds the entries of one dump alone. */
static bool add_dump(struct tp_etm_dumps *dumps, const struct tp_ini *section, struct tp_error *err)
{
    const char *name = section->items[0].section;
    const struct tp_ini_entry *address = tp_ini_find(section, name, "address");
    struct tp_etm_image image = {.set_id = dumps->set->id,
                                 .name = tp_ini_text(section, name, "file")};
    uint64_t offset = 0;
    uint64_t length = UINT64_MAX;

    if (address == NULL || image.name[0] == '\0')
        return tp_fail_in(err, section->path, "line %" PRIu64 ": [%s] needs a file and an address",
                          section->items[0].section_line, name);
    if (!tp_ini_number(section, address, &image.start, err) ||
        !tp_ini_number(section, tp_ini_find(section, name, "offset"), &offset, err) ||
        !tp_ini_number(section, tp_ini_find(section, name, "length"), &length, err))
        return false;

    const uint64_t key[] = {tp_intern(&dumps->written, image.name, strlen(image.name)), image.start,
                            offset, length};
    size_t known = dumps->written.keys.count;

    return tp_intern(&dumps->written, key, sizeof key) <= known ||
           write_dump(dumps, image, offset, length, err);
}

bool tp_etm_write_dumps(struct tp_etm_dumps *dumps, const struct tp_ini *core, struct tp_error *err)
{
    for (size_t first = 0, end = 0; first < core->count; first = end) {
        while (end < core->count &&
               core->items[end].section_line == core->items[first].section_line)
            end++;

        struct tp_ini section = {.path = core->path,
                                 .losses = core->losses,
                                 .items = core->items + first,
                                 .count = end - first};

        if (tp_ini_starts_with(section.items[0].section, "dump") && !add_dump(dumps, &section, err))
            return false;
    }
    return true;
}
