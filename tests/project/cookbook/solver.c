/* Spends nearly all of its time on one line of distance(), which is inlined into search(). */

enum { TURNS = 200000000 };

static inline __attribute__((always_inline)) unsigned distance(unsigned sum)
{
    /* clang-format off */
    for (unsigned turn = 0; turn < TURNS; turn++) sum = sum * sum + turn; /* hot */
    /* clang-format on */
    return sum;
}

__attribute__((noinline)) static unsigned search(unsigned seed)
{
    return distance(seed) + 1;
}

int main(int argc, char **argv)
{
    volatile unsigned result = search((unsigned)argc);

    (void)argv;
    (void)result;
    return 0;
}
