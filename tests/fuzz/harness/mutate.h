/* Changes to an input that libFuzzer's own seldom make. Each function returns the new size. */
#ifndef TP_FUZZ_MUTATE_H
#define TP_FUZZ_MUTATE_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer calls the first, which is fuzz_mutate() unless a target defines it. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);

/* Returns a number at or next to an end of an integer type. */
uint64_t fuzz_extreme_number(unsigned *seed);

/* Puts such numbers in text or in binary data, moves lines, or leaves it to libFuzzer. */
size_t fuzz_mutate(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);

/* Changes one field at any depth, and keeps the lengths around it right. */
size_t fuzz_mutate_protobuf(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);

#endif
