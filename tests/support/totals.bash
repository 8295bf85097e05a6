# Profiles with known weights, for the tests of reports, graphs and comparisons.

# make_profile NAME [OPTION...]: writes NAME.tps from the table on stdin. See totals.py for both.
make_profile() {
    python -m support.totals "${@:2}" >"$1"
    record-load "$1" -o "$1.tps"
}

# Writes app.tps: a main thread with recursion, and a thread that only waits.
make_app() {
    make_profile app "$@" <<'EOF'
main app.Main.run 10 1 5
main app.Main.run;app.ui.View.draw 40 2 10
main app.Main.run;app.ui.View.draw;app.ui.View.draw 20 3 5
main app.Main.run;app.io.Disk$Reader.read 30 1 30
worker java.lang.Object.wait 900 4 1
EOF
}

# Writes node.tps: two processes, with native, kernel and JIT frames.
make_node() {
    make_profile node --event cycles <<'EOF'
node|7|7 serve|native|/bin/node|serve.c|10;tcp_send|kernel|[kernel] 4000 4
node|7|7 serve|native|/bin/node|serve.c|20;render|jit||page.js|3 3000 3
node|7|7 serve|native|/bin/node|serve.c|20 1000 1
redis|9|9 poll|native|/bin/redis 2000 4
EOF
}
