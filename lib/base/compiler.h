/* The few compiler extensions that the project uses. gcc and clang have them all. */
#ifndef TP_BASE_COMPILER_H
#define TP_BASE_COMPILER_H

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tracepipe needs a little-endian host"
#endif

#define TP_MUST_USE __attribute__((warn_unused_result))
#define TP_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))
#define TP_ALWAYS_INLINE inline __attribute__((always_inline))
#define TP_NEVER_INLINE __attribute__((noinline))
#define TP_UNUSED __attribute__((unused))
#define TP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Builds a function twice, and uses the AVX2 copy on processors that have it. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)
#define TP_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define TP_VECTORISED
#endif

/* The build for fuzzing has small buffers, so that even a short input crosses a buffer boundary. */
#ifndef TP_FUZZING
#define TP_FUZZING 0
#endif

#define TP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, for qsort. */
#define TP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
