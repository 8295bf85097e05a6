#include "binary/debug_info.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/ranges.h"
#include "binary/dwarf.h"
#include "binary/line_table.h"

/* A function, or one inlined call of it. All but `die` and `caller` is read at first use. */
struct scope {
    Dwarf_Die die;
    uint32_t caller; /* index + 1 of the scope that it is inlined in; 0 for a real function */
    uint32_t call_line;
    uint32_t start_line;
    const char *call_file;
    const char *function;
};

struct unit {
    Dwarf_Die die;
    bool is_read;
    bool is_too_deep;
    const char *folder; /* where it was compiled, or "" if that is not an absolute path */
    TP_VEC(struct scope) scopes;
    struct tp_ranges innermost; /* address to scope index */
    struct tp_line_table lines;
    const char **paths; /* by file index; each is made at first use */
};

struct tp_debug_info {
    struct tp_binary *file;
    Dwarf *dwarf;
    Dwarf *shared; /* what dwz moved to a file that several binaries use */
    struct tp_line_sections line_sections;
    TP_VEC(struct unit) units;
    struct tp_ranges unit_at; /* address to unit index */
    struct tp_arena arena;
};

static uint64_t number_of(Dwarf_Die *die, unsigned attribute_name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(die, attribute_name, &attribute), &value) == 0 ? value
                                                                                     : otherwise;
}

/* Maps the code of `die` to `value`, over whatever was there. Returns whether it has any. */
static bool add_ranges(struct tp_ranges *ranges, Dwarf_Die *die, uint64_t value)
{
    struct tp_interval span = {.value = value};
    Dwarf_Addr base;
    ptrdiff_t next = 0;
    bool has_code = false;

    if (!tp_may_read_ranges(die))
        return false;
    while ((next = dwarf_ranges(die, next, &base, &span.start, &span.end)) > 0) {
        if (span.start > TP_DROPPED_CODE_ADDRESS && span.start < span.end) {
            tp_ranges_insert_trimming(ranges, span);
            has_code = true;
        }
    }
    return has_code;
}

/* Opening */

/* libdw could search for the file itself, but knows nothing of --symfs. */
static bool attach_shared_file(struct tp_debug_info *info, struct tp_binary *shared)
{
    info->shared = shared != NULL ? tp_begin_dwarf(shared) : NULL;
    if (info->shared != NULL)
        dwarf_setalt(info->dwarf, info->shared);
    return info->shared != NULL || !tp_binary_has_section(info->file, ".gnu_debugaltlink");
}

/* libdw has already decompressed a section that the old GNU way marks with a z. */
static struct tp_cursor debug_section(const struct tp_binary *file, const char *name,
                                      const char *marked_name)
{
    return tp_binary_section_bytes(file, tp_binary_has_section(file, name) ? name : marked_name);
}

/* clang writes no .debug_aranges, so each unit is asked for its own ranges. */
static void index_units(struct tp_debug_info *info)
{
    Dwarf_CU *unit = NULL;
    uint8_t type;
    Dwarf_Die die;

    while (dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            add_ranges(&info->unit_at, &die, info->units.count))
            TP_PUSH(&info->units, (struct unit){.die = die});
    }
}

struct tp_debug_info *tp_debug_info_open(struct tp_binary *file, struct tp_binary *shared)
{
    struct tp_debug_info *info = TP_NEW(struct tp_debug_info);

    info->file = file;

    /* A kernel module's DWARF means nothing until it is relocated. */
    if (file->type != ET_REL)
        info->dwarf = tp_begin_dwarf(file);
    if (info->dwarf == NULL || !attach_shared_file(info, shared)) {
        tp_debug_info_close(info);
        return NULL;
    }
    info->line_sections = (struct tp_line_sections){
        .lines = debug_section(file, ".debug_line", ".zdebug_line"),
        .line_strings = debug_section(file, ".debug_line_str", ".zdebug_line_str"),
        .strings = debug_section(file, ".debug_str", ".zdebug_str")};
    index_units(info);
    return info;
}

void tp_debug_info_close(struct tp_debug_info *info)
{
    if (info == NULL)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        free(info->units.items[i].scopes.items);
        free(info->units.items[i].paths);
        tp_line_table_deinit(&info->units.items[i].lines);
        tp_ranges_deinit(&info->units.items[i].innermost);
    }
    free(info->units.items);
    tp_ranges_deinit(&info->unit_at);
    tp_arena_deinit(&info->arena);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    free(info);
}

/* Reading a unit */

static bool may_hold_code(int tag)
{
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return true;
    default:
        return false;
    }
}

/* Parents come before their children, so the innermost scope is the last to claim an address. */
static void read_scopes(struct unit *unit, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
    Dwarf_Die die;

    if (dwarf_child(parent, &die) != 0)
        return;
    if (depth > TP_MAX_DWARF_NESTING) {
        unit->is_too_deep = true;
        return;
    }
    do {
        int tag = dwarf_tag(&die);
        bool is_inlined = tag == DW_TAG_inlined_subroutine && caller != 0;
        uint32_t inner = tag == DW_TAG_subprogram ? 0 : caller;

        if ((tag == DW_TAG_subprogram || is_inlined) &&
            add_ranges(&unit->innermost, &die, unit->scopes.count)) {
            TP_PUSH(&unit->scopes, (struct scope){.die = die, .caller = is_inlined ? caller : 0});
            inner = unit->scopes.count;
        }
        if (may_hold_code(tag))
            read_scopes(unit, &die, inner, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const char *joined(struct tp_debug_info *info, const char *folder, const char *path)
{
    bool stands_alone = path[0] == '/' || path[0] == '\0' || folder[0] == '\0';

    return stands_alone ? path : tp_arena_format(&info->arena, "%s/%s", folder, path);
}

/* With -gsplit-dwarf the scopes are in a .dwo file, which libdw would open even if it is a FIFO. */
static Dwarf_Die root_of_scopes(struct tp_debug_info *info, struct unit *unit)
{
    const char *name = NULL;
    Dwarf_Attribute attribute;
    Dwarf_Die split;

    if (dwarf_attr(&unit->die, DW_AT_dwo_name, &attribute) ||
        dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &attribute))
        name = dwarf_formstring(&attribute);
    if (name == NULL)
        return unit->die;

    int fd = tp_open_regular(joined(info, unit->folder, name));

    if (fd < 0)
        return (Dwarf_Die){0};
    close(fd);
    if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 ||
        split.cu == NULL)
        return (Dwarf_Die){0};
    tp_guard_dwarf(dwarf_cu_getdwarf(split.cu));
    return split;
}

static void read_unit(struct tp_debug_info *info, struct unit *unit)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));

    unit->is_read = true;
    unit->folder = folder != NULL && folder[0] == '/' ? folder : "";
    tp_line_table_read(&unit->lines, &info->line_sections,
                       number_of(&unit->die, DW_AT_stmt_list, UINT64_MAX));
    unit->paths = tp_alloc(unit->lines.files.count, sizeof *unit->paths);

    Dwarf_Die root = root_of_scopes(info, unit);

    /* clang can keep a copy of the inlined calls in the binary. */
    read_scopes(unit, root.addr != NULL ? &root : &unit->die, 0, 0);
    if (root.addr == NULL && unit->scopes.count == 0)
        info->file->lacks_split_dwarf = true;
    if (unit->is_too_deep)
        info->file->passed_limit = TP_DWARF_NESTING_TEXT;
}

/* Looking up */

static const char *path_of(struct tp_debug_info *info, struct unit *unit, uint64_t number)
{
    if (number >= unit->lines.files.count)
        return "";

    const struct tp_line_file *file = &unit->lines.files.items[number];

    if (unit->paths[number] == NULL)
        unit->paths[number] = joined(info, unit->folder, joined(info, file->folder, file->name));
    return unit->paths[number];
}

static void read_scope(struct tp_debug_info *info, struct unit *unit, struct scope *scope)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    Dwarf_Word line;

    for (size_t i = 0; i < TP_COUNT_OF(names) && scope->function == NULL; i++)
        scope->function = dwarf_formstring(dwarf_attr_integrate(&scope->die, names[i], &attribute));
    if (scope->function == NULL)
        scope->function = "";
    scope->call_file = path_of(info, unit, number_of(&scope->die, DW_AT_call_file, UINT64_MAX));
    scope->call_line = number_of(&scope->die, DW_AT_call_line, 0);
    if (dwarf_formudata(dwarf_attr_integrate(&scope->die, DW_AT_decl_line, &attribute), &line) == 0)
        scope->start_line = line;
}

static struct tp_source_place line_at(struct tp_debug_info *info, struct unit *unit,
                                      uint64_t address)
{
    struct tp_source_place place = {.function = "", .file = ""};
    const struct tp_line_row *row = tp_line_row_at(&unit->lines, address);

    if (row != NULL) {
        place.file = path_of(info, unit, row->file);
        place.line = row->line;
    }
    return place;
}

void tp_debug_info_look_up(struct tp_debug_info *info, uint64_t address,
                           struct tp_source_places *places)
{
    const struct tp_interval *span = tp_ranges_find(&info->unit_at, address);

    places->count = 0;
    if (span == NULL)
        return;

    struct unit *unit = &info->units.items[span->value];

    if (!unit->is_read)
        read_unit(info, unit);

    struct tp_source_place place = line_at(info, unit, address);

    span = tp_ranges_find(&unit->innermost, address);
    if (span == NULL && place.line != 0)
        TP_PUSH(places, place);
    for (uint32_t number = span != NULL ? span->value + 1 : 0; number != 0;) {
        struct scope *scope = &unit->scopes.items[number - 1];

        if (scope->function == NULL)
            read_scope(info, unit, scope);
        place.function = scope->function;
        place.start_line = scope->start_line;
        TP_PUSH(places, place);
        place.file = scope->call_file;
        place.line = scope->call_line;
        number = scope->caller;
    }
}
