#ifndef TP_FUZZ_PROTOBUF_H
#define TP_FUZZ_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);

/* Changes one field at any depth, and keeps the lengths around it right. Changes to raw bytes
 * seldom get past those. Returns the new size. */
size_t fuzz_mutate_protobuf(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);

#endif
