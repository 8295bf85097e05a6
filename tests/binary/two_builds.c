/* Two builds of this swap the addresses of the function that runs and the one that does not.
 * It runs for well over 10 ms, since file times cannot date a shorter recording. */
#define LOOP(name)                                                                                 \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        for (volatile long i = 0; i < 75000000; i++) {                                             \
        }                                                                                          \
    }

#ifdef SECOND
LOOP(never_called)
#endif
LOOP(busy)
#ifndef SECOND
LOOP(never_called)
#endif

int main(void)
{
    busy();
    return 0;
}
