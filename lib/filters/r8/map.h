/* A mapping file in memory. A profile touches few of an app's classes, so loading only checks the
 * lines and indexes the classes. A class's methods are built when it is first asked for. */
#ifndef TP_FILTERS_R8_MAP_H
#define TP_FILTERS_R8_MAP_H

#include "base/intern.h"
#include "base/source.h"
#include "filters/r8/syntax.h"

/* One line of a chain: a function as the source has it. */
struct tp_r8_function {
    struct tp_r8_declaration declaration; /* always with its class */
    struct tp_r8_range source_lines;
};

/* A run of an obfuscated method's lines, and the calls inlined there. */
struct tp_r8_chain {
    struct tp_r8_range obfuscated_lines;
    const struct tp_r8_function *functions; /* innermost first; the last is the method itself */
    size_t count;
    const struct tp_r8_chain *next;
};

/* A method of the obfuscated program. */
struct tp_r8_method {
    const struct tp_r8_chain *chains; /* at least one, in reverse order of the file */
    const char *residual_descriptor;  /* NULL unless the optimiser changed the descriptor */
    bool is_synthesized;
    struct tp_r8_method *next; /* with the same obfuscated class and name */
};

struct tp_r8_class {
    struct tp_r8_text original;
    struct tp_r8_text obfuscated;
    struct tp_r8_text members; /* its methods' lines and its comments, each ending in a NUL */

    bool is_built; /* the rest is set, and its methods can be found */
    bool is_synthesized;
    const char *source_file; /* NULL if not given */
};

/* Zeroed is empty. */
struct tp_r8_map {
    TP_VEC(struct tp_r8_class) classes;
    struct tp_interner obfuscated_names; /* a class's id is its index plus 1 */
    struct tp_interner original_names;
    TP_VEC(uint32_t) classes_by_original; /* by id in `original_names`, less 1 */

    struct tp_interner method_names;         /* obfuscated, with their class */
    TP_VEC(struct tp_r8_method *) overloads; /* by id in `method_names`, less 1 */
    struct tp_arena arena;

    const char *id;           /* R8's pg_map_id; NULL if it has none */
    uint64_t malformed_lines; /* were skipped */
    uint64_t first_malformed_line;
};

/* Fails on a file that is not a mapping file, and on two classes with one obfuscated name. */
TP_MUST_USE bool tp_r8_map_read(struct tp_r8_map *map, struct tp_source *source,
                                struct tp_error *err);
void tp_r8_map_deinit(struct tp_r8_map *map);

/* These return NULL for a class that is not listed. */
struct tp_r8_class *tp_r8_class_by_obfuscated(const struct tp_r8_map *map, struct tp_r8_text name);
struct tp_r8_class *tp_r8_class_by_original(const struct tp_r8_map *map, struct tp_r8_text name);

/* These are in members.c, which builds a class's methods from its lines on first use. */

/* Returns the first of the methods that have this obfuscated name, or NULL. */
const struct tp_r8_method *tp_r8_methods_named(struct tp_r8_map *map, struct tp_r8_class *owner,
                                               struct tp_r8_text name);

/* Returns the source file of a class with this original name, or NULL. */
const char *tp_r8_source_file(struct tp_r8_map *map, struct tp_r8_text class_name);

#endif
