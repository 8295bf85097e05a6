/* Places a mapping in a separate debug file, when the binary itself is missing. Such a file keeps
 * its segments' addresses and sizes, but seldom their offsets. */
#ifndef TP_BINARY_LOST_OFFSETS_H
#define TP_BINARY_LOST_OFFSETS_H

#include "binary/binary.h"
#include "stream/records.h"

/* Gives the address that `offset` had in the binary. Fails unless the mapping fits one segment. */
TP_MUST_USE bool tp_address_without_binary(const struct tp_binary *debug_file,
                                           const struct tp_mapping *mapping, uint64_t offset,
                                           uint64_t *address);

#endif
