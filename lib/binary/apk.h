/* Finds a library inside an APK, which is a zip archive.
 *
 * Android maps a library straight from the archive, so it is stored uncompressed and all that is
 * needed is where it lies. libarchive tells where a member's header starts, but not its bytes.
 *
 * The archive ends with a record, and up to 65,535 bytes of comment:
 *     0 "PK\5\6"   12 u32 size of the directory   16 u32 offset of the directory
 * The directory has an entry for each member:
 *     0 "PK\1\2"   10 u16 method (0 is stored)    20 u32 size in the archive, size extracted
 *     28 u16 sizes of name, extra field, comment  42 u32 offset of the local header   46 name
 * A member's bytes follow its local header, whose extra field holds the alignment padding:
 *     0 "PK\3\4"   26 u16 sizes of name, extra field   30 name, extra field
 *
 * In zip64, a locator just before the end record leads to a wider one:
 *     0 "PK\6\7"    8 u64 offset of that record
 *     0 "PK\6\6"   40 u64 size of the directory   48 u64 offset of the directory
 * An entry's extra field is a run of u16 id, u16 size, content. Id 1 holds a u64 for each of size
 * extracted, size in the archive and offset, in that order, whose u32 is all ones. */
#ifndef TP_BINARY_APK_H
#define TP_BINARY_APK_H

#include "base/cursor.h"

/* Returns the stored member that holds the byte at `offset`, or with a `name`, the one that has
 * that path or base name (the one at `offset`, if several have). Empty if there is none. */
struct tp_cursor tp_apk_member(struct tp_cursor archive, const char *name, uint64_t offset);

#endif
