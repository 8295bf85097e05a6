/* Finds what the source called an obfuscated method. Unrelated methods share one short name, so
 * a descriptor or a line tells them apart. */
#ifndef TP_FILTERS_R8_LOOKUP_H
#define TP_FILTERS_R8_LOOKUP_H

#include "filters/r8/map.h"

struct tp_r8_query {
    struct tp_r8_text class_name;
    struct tp_r8_text name;
    const char *descriptor; /* "" if unknown */
    uint32_t line;          /* 0 if unknown */
};

enum tp_r8_match {
    TP_R8_UNLISTED_CLASS,
    TP_R8_UNLISTED_METHOD,
    TP_R8_OTHER_DESCRIPTOR, /* the class has methods of that name, but none with that descriptor */
    TP_R8_LISTED,
};

struct tp_r8_answer {
    enum tp_r8_match match;
    const struct tp_r8_class *owner; /* NULL if it is not listed */

    /* The function that the method stands for; NULL if none is listed, or they differ in name. */
    const struct tp_r8_function *function;
    bool is_sole; /* no overload fits as well, so its types are right too */

    /* The chain that holds the line, or NULL. `function` is one of its own. */
    const struct tp_r8_chain *chain;
};

struct tp_r8_answer tp_r8_look_up(struct tp_r8_map *map, const struct tp_r8_query *query);

/* Translates a line within a chain's range to the source of one of its functions. */
uint32_t tp_r8_source_line(const struct tp_r8_chain *chain, const struct tp_r8_function *function,
                           uint32_t line);

#endif
