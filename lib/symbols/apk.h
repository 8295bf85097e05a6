/* Finds a library inside an APK, which is a zip archive.
 *
 * Android maps a library straight from the archive, so it is stored uncompressed and all that is
 * needed is where it lies. Archive libraries extract members, but do not tell that.
 *
 * The archive ends with a record, and up to 65,535 bytes of comment:
 *     0 "PK\5\6"   12 u32 size of the directory   16 u32 offset of the directory
 * The directory has an entry for each member:
 *     0 "PK\1\2"   10 u16 method (0 is stored)    20 u32 size in the archive
 *     28 u16 sizes of name, extra field, comment  42 u32 offset of the local header   46 name
 * A member's bytes follow its local header, whose extra field holds the alignment padding:
 *     0 "PK\3\4"   26 u16 sizes of name, extra field   30 name, extra field */
#ifndef TP_SYMBOLS_APK_H
#define TP_SYMBOLS_APK_H

#include "base/cursor.h"

/* Returns the stored member that holds the byte at `offset`, or with a `name`, the one that has
 * that path or base name (the one at `offset`, if several have). Empty if there is none. */
struct tp_cursor tp_apk_member(struct tp_cursor archive, const char *name, uint64_t offset);

#endif
