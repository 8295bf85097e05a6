/* Lists the paths where a binary or its debug file may be, best first. It opens nothing. */
#ifndef TP_BINARY_PLACES_H
#define TP_BINARY_PLACES_H

#include "binary/binary.h"
#include "cli/options.h"

#define TP_KERNEL_NAME "[kernel.kallsyms]"
#define TP_RUNNING_KALLSYMS "/proc/kallsyms"

/* The options by which a user says where binaries are. */
struct tp_given_places {
    struct tp_strings symfs;
    const char *vmlinux;
    const char *kallsyms;
};

struct tp_place {
    char *path;
    struct tp_member member;
    bool is_recorded_path; /* and not a place that the user or a build id chose */
};

/* Set `given` and zero the rest. */
struct tp_places {
    const struct tp_given_places *given;
    struct tp_place *items;
    size_t count;
    size_t capacity;
};

/* Tells whether a copy of the library outside its APK can be used. It cannot if the mapping names
 * only the APK, because its offsets then count from an unknown place. */
static inline bool tp_stands_alone(struct tp_member member)
{
    return !member.in_archive || member.name != NULL;
}

/* A `build_id` or `link_name` may be "". */
void tp_add_binary_places(struct tp_places *places, const char *path, struct tp_member member,
                          const char *build_id);
/* These two are under --symfs alone: a module however it is packed, and a debug file by name. */
void tp_add_module_places(struct tp_places *places, const char *path);
void tp_add_given_debug_places(struct tp_places *places, const char *path);
void tp_add_kernel_places(struct tp_places *places, const char *build_id);
void tp_add_copied_kallsyms_places(struct tp_places *places);
void tp_add_cached_kallsyms_places(struct tp_places *places, const char *build_id);
void tp_add_debug_places(struct tp_places *places, const char *binary_path, const char *link_name,
                         const char *build_id);
void tp_add_shared_debug_places(struct tp_places *places, const char *debug_path,
                                const char *link_name, const char *build_id);
void tp_places_deinit(struct tp_places *places);

#endif
