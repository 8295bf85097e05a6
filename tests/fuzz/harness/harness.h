/* What the fuzz targets share. docs/fuzzing.md tells how to run them.
 *
 * A target runs in a scratch folder of its own, and can open no file outside it. */
#ifndef TP_FUZZ_HARNESS_H
#define TP_FUZZ_HARNESS_H

#include "stream/input.h"

/* Each target defines this. */
void fuzz(struct tp_cursor input);

_Noreturn void fuzz_fail(const char *property, const char *detail);

#define FUZZ_CHECK(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__))

/* Gives the variables of lib/ and tools/ their first values. Each run begins with this. */
void fuzz_reset_statics(void);

void fuzz_write_file(const char *name, struct tp_cursor content);

/* Takes what comes before the next "<part>", or all that is left. */
struct tp_cursor fuzz_take_part(struct tp_cursor *input);

/* Lets ASan check that a string lies in memory that may be read. */
void fuzz_read_string(const char *text);

/* Opens a copy of an ELF image, on the heap: ASan does not see the end of a mapped file. */
struct tp_binary *fuzz_binary(struct tp_cursor image);

/* Fails unless the reader accepts each stream. One that says that it failed is accepted. */
void fuzz_check_streams(struct tp_source *source);

typedef bool fuzz_tokenizer(struct tp_input *input, struct tp_error *err);

/* Runs a tokenizer and checks what it writes. If it succeeds, that is in `saved`, unless NULL. */
bool fuzz_tokenize(fuzz_tokenizer *tokenize, struct tp_cursor content, const char *saved);

#endif
