/* A program whose every call is known in advance. It uses no library, so a trace holds all of it.
 */

enum { ROUNDS = 1000, RARITY = 250, DEPTH = 5, EXIT = 93 };

#define CALLED __attribute__((noinline))

volatile unsigned sink;
volatile unsigned rounds = ROUNDS;

CALLED void hot(unsigned round)
{
    sink += round;
}

CALLED void cold(unsigned round)
{
    sink ^= round;
}

CALLED void never(void)
{
    sink = 0;
}

CALLED void by_pointer(unsigned round)
{
    sink -= round;
}

CALLED void by_tail_call(unsigned round)
{
    sink |= round;
}

CALLED void pass_on(unsigned round)
{
    by_tail_call(round + 1);
}

// NOLINTNEXTLINE(misc-no-recursion): a profile must count recursive calls too.
CALLED void recurse(unsigned depth)
{
    if (depth > 1)
        recurse(depth - 1);
    sink++;
}

void (*volatile callback)(unsigned) = by_pointer;

CALLED void step(unsigned round)
{
    if (round % RARITY == 0)
        cold(round);
    else
        hot(round);
    if (round % 2 == 0)
        callback(round);
    if (round % 4 == 0)
        pass_on(round);
    if (round > ROUNDS)
        never();
    sink++;
}

CALLED void run(void)
{
    for (unsigned round = 0; round < rounds; round++)
        step(round);
    recurse(DEPTH);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name.
void _start(void)
{
    run();
#ifdef __aarch64__
    __asm__ volatile("mov x0, #0; mov x8, %0; svc #0" : : "i"(EXIT));
#endif
}
