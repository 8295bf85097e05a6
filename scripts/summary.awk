# Passes on the failures and skips of a TAP report, and prints the count last.
/^ok .*# (skip|SKIP)/ { skipped++; print; next }
/^ok/ { passed++; next }
/^not ok/ { failed++ }
!/^(1\.\.|# ok)/ { print; fflush() }
END {
    printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
    exit failed > 0 || passed == 0
}
