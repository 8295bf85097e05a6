/* Locations: the nodes of a profile whose sink needs addresses, lines and inlined functions.
 *
 * These structs are interned as bytes, so they have no padding. Their strings are the profile's. */
#ifndef TP_PROFILE_LOCATION_H
#define TP_PROFILE_LOCATION_H

#include "profile/profile.h"

struct tp_location_mapping {
    const char *file;
    const char *build_id;
    uint64_t start;
    uint64_t limit;
    uint64_t offset;
};

struct tp_location_function {
    const char *name;
    const char *original_name; /* mangled or obfuscated; "" unless it differs from the name */
    const char *file;
    uint64_t start_line;
};

struct tp_location_line {
    struct tp_location_function function;
    uint64_t number;
};

struct tp_location {
    struct tp_location_mapping mapping;
    uint64_t address; /* at run time */
    uint64_t line_count;
    struct tp_location_line lines[]; /* innermost first, so all but the last are inlined */
};

/* Makes the nodes of an empty profile locations. They are ordered by binary and then address:
 * programs first, then libraries, then code that is in no file. */
void tp_keep_locations(struct tp_profile *profile);

/* Returns the index of a location that is only a name, adding it if it is new. */
uint32_t tp_add_named_location(struct tp_profile *profile, const char *name);

static inline const struct tp_location *tp_location_at(const struct tp_profile *profile,
                                                       uint32_t index)
{
    return profile->locations.table.keys.items[index].bytes;
}

#endif
