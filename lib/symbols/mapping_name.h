/* What the name of a mapping tells about the file behind it. */
#ifndef TP_SYMBOLS_MAPPING_NAME_H
#define TP_SYMBOLS_MAPPING_NAME_H

#include <stdbool.h>

bool tp_names_vdso(const char *name);
bool tp_names_archive(const char *path);

/* Anonymous or shared memory, or a region that the kernel names, such as [stack] and [vdso]. */
bool tp_names_no_file(const char *name);

/* Returns the file's path, without " (deleted)" or the member of an APK. The caller frees it.
 * *member gets what followed the "!" of `base.apk!/lib/libx.so` or `base.apk!libx.so`, or NULL,
 * and lasts as long as the path. */
char *tp_split_mapping_name(const char *name, const char **member);

/* That path alone, or NULL if the name is of no file. */
char *tp_mapped_path(const char *name);

#endif
