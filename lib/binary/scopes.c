#include "binary/scopes.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/buffer.h"
#include "base/text.h"

/* The symbols of one file. */
struct tp_scope_run {
    size_t first; /* index in the table */
    const char *scope;
};

static const char *numbered(struct tp_scopes *scopes, const char *file)
{
    uint32_t id = tp_intern(&scopes->names, file, strlen(file));

    TP_EXTEND(&scopes->uses, (size_t)id + 1);
    if (++scopes->uses.items[id] == 1)
        return file;

    char *name = tp_format("%s#%" PRIu32, file, scopes->uses.items[id]);
    const char *kept = tp_intern_string(&scopes->names, name);

    free(name);
    return kept;
}

void tp_scopes_enter(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                     const char *file)
{
    struct tp_scope_run run = {.first = table->symbols.count, .scope = ""};

    if (scopes == NULL)
        return;

    /* An empty file name holds the symbols that the linker made local, and <artificial> those of
     * link-time optimisation. In both, names are already unique. */
    if (file != NULL && (file[0] == '\0' || tp_equal(file, "<artificial>")))
        run.scope = TP_GLOBAL_SCOPE;
    else if (file != NULL)
        run.scope = numbered(scopes, file);
    TP_PUSH(&scopes->runs, run);
}

/* Returns how many runs start at or before the symbol. */
static size_t runs_up_to(const struct tp_scopes *scopes, size_t index)
{
    size_t low = 0;
    size_t high = scopes->runs.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (scopes->runs.items[middle].first <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A Rust name holds its whole path, and its "file" is only a codegen unit. */
static bool is_rust(const char *name)
{
    enum { HASH_DIGITS = 16 };

    for (const char *mark = strstr(name, "17h"); mark != NULL; mark = strstr(mark + 1, "17h")) {
        const char *hash = mark + strlen("17h");

        if (strspn(hash, "0123456789abcdef") == HASH_DIGITS && hash[HASH_DIGITS] == 'E')
            return true;
    }
    return tp_starts_with(name, "_R");
}

/* Returns the slot of `globals` that has the name, or the free one where it belongs. */
static uint32_t *global_slot(const struct tp_scopes *scopes, const struct tp_symbol_table *table,
                             const char *name, size_t size)
{
    size_t mask = scopes->global_slots - 1;

    for (size_t slot = XXH3_64bits(name, size) & mask;; slot = (slot + 1) & mask) {
        uint32_t *number = &scopes->globals[slot];

        if (*number == 0)
            return number;

        const char *other = table->symbols.items[*number - 1].name;

        if (strncmp(other, name, size) == 0 && other[size] == '\0')
            return number;
    }
}

/* An interner would copy the names, which in a large program take many MiB. */
static void index_globals(struct tp_scopes *scopes, const struct tp_symbol_table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->symbols.count; i++)
        count += !table->symbols.items[i].is_static;
    scopes->global_slots = 1;
    while (scopes->global_slots <= 2 * count)
        scopes->global_slots *= 2;
    scopes->globals = tp_alloc(scopes->global_slots, sizeof *scopes->globals);
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct tp_table_symbol *symbol = &table->symbols.items[i];

        if (!symbol->is_static)
            *global_slot(scopes, table, symbol->name, strlen(symbol->name)) = (uint32_t)i + 1;
    }
}

static bool is_global_name(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                           const char *name, size_t size)
{
    if (scopes->globals == NULL)
        index_globals(scopes, table);
    return *global_slot(scopes, table, name, size) != 0;
}

/* A compiler's clone, such as f.cold, is local even where f is not. */
static bool is_clone_of_global(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                               size_t run, const char *name)
{
    size_t size = strcspn(name, ".");
    size_t end =
        run + 1 < scopes->runs.count ? scopes->runs.items[run + 1].first : table->symbols.count;

    if (name[size] == '\0')
        return false;
    for (size_t i = scopes->runs.items[run].first; i < end; i++) {
        const struct tp_table_symbol *other = &table->symbols.items[i];

        if (other->is_static && strncmp(other->name, name, size) == 0 && other->name[size] == '\0')
            return false;
    }
    return is_global_name(scopes, table, name, size);
}

const char *tp_scope_of(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                        const struct tp_table_symbol *symbol)
{
    size_t runs = runs_up_to(scopes, symbol - table->symbols.items);

    if (!symbol->is_static || is_rust(symbol->name))
        return TP_GLOBAL_SCOPE;

    const char *scope = runs > 0 ? scopes->runs.items[runs - 1].scope : "";
    bool is_file = scope[0] != '\0' && !tp_equal(scope, TP_GLOBAL_SCOPE);

    return is_file && is_clone_of_global(scopes, table, runs - 1, symbol->name) ? TP_GLOBAL_SCOPE
                                                                                : scope;
}

void tp_scopes_deinit(struct tp_scopes *scopes)
{
    free(scopes->runs.items);
    free(scopes->uses.items);
    tp_interner_deinit(&scopes->names);
    free(scopes->globals);
}
