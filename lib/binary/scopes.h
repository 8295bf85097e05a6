/* Tells static functions of one name apart. A symbol table lists each source file's name, and then
 * that file's local symbols. */
#ifndef TP_BINARY_SCOPES_H
#define TP_BINARY_SCOPES_H

#include "base/intern.h"
#include "binary/table.h"

#define TP_GLOBAL_SCOPE "[global]"

/* Zeroed is empty. */
struct tp_scopes {
    TP_VEC(struct tp_scope_run) runs;
    struct tp_interner names;
    TP_VEC(uint32_t) uses; /* by name, how many files have had it */

    /* Once a clone has needed it, a chained hash table of the symbols by name. Each number is an
     * index in the symbol table plus 1, or 0 at the end of a chain. */
    uint32_t *first_by_hash;
    uint32_t *next_with_hash;
    size_t hash_mask;
};

/* Says that the symbols which `table` gets from now on belong to `file`, which is NULL if unknown.
 * It does nothing if `scopes` is NULL. */
void tp_scopes_enter(struct tp_scopes *scopes, const struct tp_symbol_table *table,
                     const char *file);

/* Returns a static function's source file, with `#2` added for the second file of that name, or ""
 * if that is unknown. Any other function has TP_GLOBAL_SCOPE. */
const char *tp_scope_of(struct tp_scopes *scopes, struct tp_symbol_table *table,
                        const struct tp_table_symbol *symbol);

void tp_scopes_deinit(struct tp_scopes *scopes);

#endif
