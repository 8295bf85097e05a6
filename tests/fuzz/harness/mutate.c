#include "mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>

#include "base/buffer.h"

enum change { SET_NUMBER, SET_ANOTHER_NUMBER, COPY_LINE, DROP_LINE, CHOICES = 7 };

struct span {
    size_t start;
    size_t end;
};

uint64_t fuzz_extreme_number(unsigned *seed)
{
    static const uint64_t ends[] = {0, 0, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MAX / 1000};

    return ends[rand_r(seed) % TP_COUNT_OF(ends)] + (uint64_t)(rand_r(seed) % 5 - 2);
}

static bool is_text_at(const uint8_t *bytes, size_t size, size_t at)
{
    enum { ENOUGH = 12 };

    for (size_t i = at; i < TP_MIN(size, at + ENOUGH); i++) {
        if (!isprint(bytes[i]) && !isspace(bytes[i]))
            return false;
    }
    return true;
}

static struct span line_at(const uint8_t *bytes, size_t size, size_t at)
{
    const uint8_t *newline = memchr(bytes + at, '\n', size - at);

    while (at > 0 && bytes[at - 1] != '\n')
        at--;
    return (struct span){at, newline != NULL ? (size_t)(newline - bytes) + 1 : size};
}

/* Chooses the next number from `at` on, and appends what is to replace it. */
static struct span renumber(const uint8_t *bytes, size_t size, size_t at, unsigned *seed,
                            struct tp_buffer *text)
{
    while (at < size && !isdigit(bytes[at]))
        at++;

    struct span number = {at, at};

    while (number.end < size && (isxdigit(bytes[number.end]) || bytes[number.end] == 'x'))
        number.end++;
    if (at + 1 < size && bytes[at + 1] == 'x')
        tp_append_format(text, "0x%" PRIx64, fuzz_extreme_number(seed));
    else
        tp_append_format(text, "%" PRId64, (int64_t)fuzz_extreme_number(seed));
    return number;
}

static size_t mutate_text(uint8_t *bytes, size_t size, size_t max_size, size_t at,
                          enum change change, unsigned *seed)
{
    struct span old = line_at(bytes, size, at);
    struct tp_buffer new = {0};

    if (change == COPY_LINE) {
        tp_append(&new, bytes + old.start, old.end - old.start);
        old.start = old.end = line_at(bytes, size, rand_r(seed) % size).end;
    } else if (change != DROP_LINE) {
        old = renumber(bytes, size, at, seed, &new);
    }
    if (old.start + new.size + size - old.end <= max_size) {
        memmove(bytes + old.start + new.size, bytes + old.end, size - old.end);
        memcpy(bytes + old.start, tp_buffer_string(&new), new.size);
        size += old.start + new.size - old.end;
    }
    tp_buffer_deinit(&new);
    return size;
}

size_t fuzz_mutate(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    enum change change = rand_r(&seed) % CHOICES;
    size_t at = rand_r(&seed) % (size + 1);

    if (at < size && change <= DROP_LINE && is_text_at(bytes, size, at))
        return mutate_text(bytes, size, max_size, at, change, &seed);
    if (change > SET_ANOTHER_NUMBER)
        return LLVMFuzzerMutate(bytes, size, max_size);

    uint64_t number = fuzz_extreme_number(&seed);

    memcpy(bytes + at, &number, TP_MIN(size - at, change == SET_NUMBER ? 8U : 4U));
    return size;
}
