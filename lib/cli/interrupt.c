#include "cli/interrupt.h"

#include <signal.h>

#include "base/output.h"

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal_number)
{
    if (interrupted)
        tp_die_of_signal(signal_number);
    interrupted = 1;
}

void tp_drain_on_interrupt(void)
{
    struct sigaction drain = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    struct sigaction current;

    if (sigaction(SIGINT, NULL, &current) == 0 && current.sa_handler != SIG_IGN)
        sigaction(SIGINT, &drain, NULL);
}

bool tp_was_interrupted(void)
{
    return interrupted != 0;
}
