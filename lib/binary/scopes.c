#include "binary/scopes.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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
        return tp_interned(&scopes->names, id);
    return tp_arena_format(&scopes->names.arena, "%s#%" PRIu32, file, scopes->uses.items[id]);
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

static uint32_t *first_with_hash(const struct tp_scopes *scopes, const char *name, size_t size)
{
    return &scopes->first_by_hash[XXH3_64bits(name, size) & scopes->hash_mask];
}

/* An interner would copy the names, which in a large program take many MiB. */
static void index_names(struct tp_scopes *scopes, const struct tp_symbol_table *table)
{
    while (scopes->hash_mask < table->symbols.count / 2)
        scopes->hash_mask = 2 * scopes->hash_mask + 1;
    scopes->first_by_hash = tp_alloc(scopes->hash_mask + 1, sizeof *scopes->first_by_hash);
    scopes->next_with_hash = tp_resize(NULL, table->symbols.count + 1, sizeof(uint32_t));
    for (uint32_t number = 1; number <= table->symbols.count; number++) {
        const char *name = table->symbols.items[number - 1].name;
        uint32_t *first = first_with_hash(scopes, name, strlen(name));

        scopes->next_with_hash[number] = *first;
        *first = number;
        if (number % TP_SYMBOLS_PER_RELEASE == 0 || number == table->symbols.count)
            tp_release_mapped(&table->file, table->strings);
    }
}

/* A compiler's clone, such as f.cold, is local even where f is not. `runs` tells its file. */
static bool is_clone_of_global(struct tp_scopes *scopes, struct tp_symbol_table *table, size_t runs,
                               const char *name)
{
    size_t size = strcspn(name, ".");
    bool has_global = false;

    if (name[size] == '\0')
        return false;
    if (scopes->first_by_hash == NULL)
        index_names(scopes, table);
    for (uint32_t number = *first_with_hash(scopes, name, size); number != 0;
         number = scopes->next_with_hash[number]) {
        bool is_static = table->symbols.items[number - 1].is_static;

        if (is_static && runs_up_to(scopes, number - 1) != runs)
            continue;

        const char *other = tp_symbol_name(table, number - 1);

        if (strncmp(other, name, size) != 0 || other[size] != '\0')
            continue;
        if (is_static)
            return false;
        has_global = true;
    }
    return has_global;
}

const char *tp_scope_of(struct tp_scopes *scopes, struct tp_symbol_table *table,
                        const struct tp_table_symbol *symbol)
{
    if (!symbol->is_static || is_rust(symbol->name))
        return TP_GLOBAL_SCOPE;

    size_t runs = runs_up_to(scopes, symbol - table->symbols.items);
    const char *scope = runs > 0 ? scopes->runs.items[runs - 1].scope : "";
    bool is_file = scope[0] != '\0' && !tp_equal(scope, TP_GLOBAL_SCOPE);

    return is_file && is_clone_of_global(scopes, table, runs, symbol->name) ? TP_GLOBAL_SCOPE
                                                                            : scope;
}

void tp_scopes_deinit(struct tp_scopes *scopes)
{
    free(scopes->runs.items);
    free(scopes->uses.items);
    tp_interner_deinit(&scopes->names);
    free(scopes->first_by_hash);
    free(scopes->next_with_hash);
}
