/* What the name of a mapping tells about the file behind it. */
#ifndef TP_MODEL_MAPPING_NAME_H
#define TP_MODEL_MAPPING_NAME_H

#include "stream/records.h"

bool tp_names_vdso(const char *name);
bool tp_names_archive(const char *path);

/* Tells whether its frames are a virtual machine's. */
bool tp_holds_managed_code(const char *path);

/* Anonymous or shared memory, or a region that the kernel names, such as [stack] and [vdso]. */
bool tp_names_no_file(const char *name);

/* False for the kinds of memory that runtimes generate code in. */
bool tp_maps_a_file(const struct tp_mmap *mmap);

/* The name for people to read: "[JIT]" for anonymous memory. Programs get the name itself. */
const char *tp_shown_binary(const char *name);

/* The name's length, without the kernel's mark for a deleted file. */
size_t tp_mapped_path_size(const char *name);

/* Returns the file's path, without " (deleted)" or the member of an APK. The caller frees it.
 * *member gets what followed the "!" of `base.apk!/lib/libx.so` or `base.apk!libx.so`, or NULL,
 * and lasts as long as the path. */
char *tp_split_mapping_name(const char *name, const char **member);

/* That path alone, or NULL if the name is of no file. */
char *tp_mapped_path(const char *name);

#endif
