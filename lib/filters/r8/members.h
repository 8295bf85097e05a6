/* Builds a class's methods from its lines, when they are first needed. */
#ifndef TP_FILTERS_R8_MEMBERS_H
#define TP_FILTERS_R8_MEMBERS_H

#include "filters/r8/map.h"

/* Returns the first of the methods that have this obfuscated name, or NULL. */
const struct tp_r8_method *tp_r8_methods_named(struct tp_r8_map *map, struct tp_r8_class *owner,
                                               struct tp_r8_text name);

/* Returns the source file of a class with this original name, or NULL. */
const char *tp_r8_source_file(struct tp_r8_map *map, struct tp_r8_text class_name);

#endif
