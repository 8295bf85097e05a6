/* Finds the original name of an obfuscated method. Unrelated methods share one short name, so
 * a descriptor or a line tells them apart. */
#ifndef TP_FILTERS_R8_LOOKUP_H
#define TP_FILTERS_R8_LOOKUP_H

#include "filters/r8/map.h"

struct tp_r8_answer {
    const struct tp_r8_class *owner; /* NULL if it is not listed */
    bool has_method; /* the class has a method of that name, and of that descriptor if one is given
                      */

    /* The function that the method stands for; NULL if none is listed, or they differ in name. */
    const struct tp_r8_function *function;
    bool is_sole; /* no overload fits as well, so its types are right too */

    /* The chain that holds the line, or NULL. `function` is one of its own. */
    const struct tp_r8_chain *chain;
};

/* It reads only the class and the name of `obfuscated`. An unknown descriptor is "", and an unknown
 * line 0. */
struct tp_r8_answer tp_r8_look_up(struct tp_r8_map *map, const struct tp_r8_declaration *obfuscated,
                                  const char *descriptor, uint32_t line);

/* Translates a line within a chain's range to the source of one of its functions. */
uint32_t tp_r8_source_line(const struct tp_r8_chain *chain, const struct tp_r8_function *function,
                           uint32_t line);

#endif
