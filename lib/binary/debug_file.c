#include "binary/debug_file.h"

#include <zlib.h>

#include "base/text.h"
#include "binary/debuginfod.h"

enum debug_level { HAS_NOTHING, HAS_SYMBOLS, HAS_DWARF };

static enum debug_level debug_level_of(const struct tp_binary *binary)
{
    if (binary == NULL)
        return HAS_NOTHING;
    /* A file that dwz shares between binaries may hold only strings. */
    if (tp_binary_has_section(binary, ".debug_info") ||
        tp_binary_has_section(binary, ".debug_str") ||
        tp_binary_has_section(binary, ".zdebug_info"))
        return HAS_DWARF;
    return tp_binary_has_section(binary, ".symtab") ? HAS_SYMBOLS : HAS_NOTHING;
}

static uint32_t checksum_of(const struct tp_binary *binary)
{
    return crc32_z(0, binary->image.next, binary->image.left);
}

struct debug_search {
    const char *build_id;
    uint32_t checksum;      /* from .gnu_debuglink, which decides where there is no build id */
    enum debug_level level; /* of the best so far, which may be the binary itself */
    struct tp_binary *best;
};

/* Takes over `candidate`, which may be NULL. */
static void consider_debug_file(struct debug_search *search, struct tp_binary *candidate)
{
    enum debug_level level = debug_level_of(candidate);

    if (level > search->level &&
        (search->build_id[0] != '\0' ? tp_build_id_matches(search->build_id, candidate->build_id)
                                     : checksum_of(candidate) == search->checksum)) {
        tp_binary_close(search->best);
        search->best = candidate;
        search->level = level;
    } else {
        tp_binary_close(candidate);
    }
}

/* Releases the places. */
static struct tp_binary *search_debug_places(struct debug_search search, struct tp_places *places)
{
    for (size_t i = 0; i < places->count && search.level < HAS_DWARF; i++)
        consider_debug_file(&search, tp_binary_open(places->items[i].path, (struct tp_member){0}));
    if (search.level < HAS_DWARF)
        consider_debug_file(&search, tp_open_served(TP_SERVED_DEBUG_FILE, search.build_id));
    tp_places_deinit(places);
    return search.best;
}

struct tp_binary *tp_open_debug_file(const char *build_id, struct tp_places *places)
{
    return search_debug_places((struct debug_search){.build_id = build_id}, places);
}

struct tp_binary *tp_find_debug_file(struct tp_binary *binary)
{
    if (binary->debug_file_sought)
        return binary->debug_file;

    /* The section is a name, padding, and a checksum in its last bytes. libdw could read it, but
     * the tools that need no DWARF do not load that. */
    struct tp_cursor link = tp_binary_section_bytes(binary, ".gnu_debuglink");
    const char *link_name = tp_take_string(&link);
    struct debug_search search = {.build_id = binary->build_id, .level = debug_level_of(binary)};
    struct tp_places places = {0};

    tp_skip(&link, link.left % sizeof search.checksum);
    search.checksum = tp_u32(&link);
    tp_add_debug_places(&places, binary->path, link_name, binary->build_id);
    binary->debug_file = search_debug_places(search, &places);
    binary->debug_file_sought = true;
    return binary->debug_file;
}

struct tp_binary *tp_find_shared_debug_file(struct tp_binary *debug_file)
{
    /* The section is a path and a build id. */
    struct tp_cursor link = tp_binary_section_bytes(debug_file, ".gnu_debugaltlink");
    const char *link_name = tp_take_string(&link);
    struct tp_buffer build_id = {0};
    struct tp_places places = {0};

    if (debug_file->shared_debug_file != NULL || link.overrun || link.left == 0)
        return debug_file->shared_debug_file;
    tp_append_hex(&build_id, link.next, link.left);

    const char *hex = tp_buffer_string(&build_id);

    tp_add_shared_debug_places(&places, debug_file->path, link_name, hex);
    debug_file->shared_debug_file = tp_open_debug_file(hex, &places);
    tp_buffer_deinit(&build_id);
    return debug_file->shared_debug_file;
}
