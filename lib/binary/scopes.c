#include "binary/scopes.h"

#include <inttypes.h>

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

static bool is_global_name(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                           const char *name, size_t size)
{
    if (scopes->globals.keys.count == 0) {
        tp_intern_string(&scopes->globals, ""); /* so that a table with none is read only once */
        for (size_t i = 0; i < table->symbols.count; i++) {
            if (!table->symbols.items[i].is_static)
                tp_intern_string(&scopes->globals, table->symbols.items[i].name);
        }
    }
    return tp_intern_find(&scopes->globals, name, size) != 0;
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
    tp_interner_deinit(&scopes->globals);
}
