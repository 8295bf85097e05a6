/* Two builds of this swap the addresses of the function that runs and the one that does not. */
#define LOOP(name)                                                                                 \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        for (volatile long i = 0; i < 25000000; i++) {                                             \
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
