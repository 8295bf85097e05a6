/* A small program with every common kind of branch, for arm_programs.py to build and run. It needs
 * no library, so that all of its few thousand instructions can be traced. In a 32-bit build, its
 * functions alternate between A32 and T32. */
#ifdef __arm__
#define A32 __attribute__((noinline, target("arm")))
#define T32 __attribute__((noinline, target("thumb")))
#else
#define A32 __attribute__((noinline))
#define T32 __attribute__((noinline))
#endif

static volatile unsigned sink;

A32 static void system_call(long aarch64_number, long arm_number)
{
#ifdef __arm__
    (void)aarch64_number;
    __asm__ volatile("mov r7, %0; mov r0, #0; svc #0" : : "r"(arm_number) : "r0", "r7");
#else
    (void)arm_number;
    __asm__ volatile("mov x8, %0; mov x0, #0; svc #0" : : "r"(aarch64_number) : "x0", "x8");
#endif
}

T32 static unsigned descend_odd(unsigned depth);

/* Deeper than a trace unit's return stack. */
A32 static unsigned descend_even(unsigned depth)
{
    sink = depth == 0 ? 1 : descend_odd(depth - 1);
    return sink;
}

T32 static unsigned descend_odd(unsigned depth)
{
    sink = depth == 0 ? 0 : descend_even(depth - 1);
    return sink;
}

/* clang-format off */
#define CHOOSE(number)                                                                             \
    switch ((number) % 12) {                                                                       \
    case 0: sink += 3; break;                                                                      \
    case 1: sink ^= 0x55; break;                                                                   \
    case 2: sink <<= 1; break;                                                                     \
    case 3: sink -= 7; break;                                                                      \
    case 4: sink *= 5; break;                                                                      \
    case 5: sink |= 0x100; break;                                                                  \
    case 6: sink &= 0xfff; break;                                                                  \
    case 7: sink >>= 2; break;                                                                     \
    case 8: sink = ~sink; break;                                                                   \
    case 9: sink = (number); break;                                                                \
    case 10: __asm__ volatile("isb"); break;                                                       \
    default: __asm__ volatile("dmb ish");                                                          \
    }
/* clang-format on */

A32 static void choose_wide(unsigned number){CHOOSE(number)}

T32 static void choose_narrow(unsigned number){CHOOSE(number)}

T32 static void count_steps(unsigned number)
{
    for (number += 1; number != 1; sink++) {
        if (number & 1) {
            number = 3 * number + 1;
            sink--;
        } else {
            number /= 2;
        }
    }
}

A32 static void spin(unsigned number)
{
    for (unsigned turn = 0; turn < 3 * number; turn++)
        sink++;
    if (number % 2 == 0)
        choose_wide(number); /* a tail call */
}

static void (*volatile const actions[])(unsigned) = {choose_wide, choose_narrow, count_steps, spin};

T32 void _start(void)
{
    for (unsigned round = 0; round < 24; round++) {
        for (unsigned action = 0; action < 4; action++)
            actions[action](round);
        descend_even(round);
        if (round % 8 == 0)
            system_call(172, 20); /* getpid */
    }
    system_call(93, 1); /* exit */
}
